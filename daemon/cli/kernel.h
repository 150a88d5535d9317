// SPDX-License-Identifier: Apache-2.0
// How status shows the kernel's regions.
#pragma once

#include "keywall/v1/keywall.pb.h"

namespace keywall::cli {

void print_kernel(const v1::Kernel &kernel);

} // namespace keywall::cli
