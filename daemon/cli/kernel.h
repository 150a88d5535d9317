// SPDX-License-Identifier: Apache-2.0
// How the verbs show the kernel's regions and their events.
#pragma once

#include <string>

#include "daemon/base/json.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::cli {

void print_kernel(const v1::Kernel &kernel);
void write_kernel(Json &json, const v1::Kernel &kernel);

void write_kernel_access(Json &json, const v1::KernelAccess &access);

} // namespace keywall::cli
