// SPDX-License-Identifier: Apache-2.0
// The TLS keys in a reply of "status", as text.
#pragma once

#include "keywall/v1/keywall.pb.h"

namespace keywall::cli {

void print_keys(const v1::StatusReply &reply);

} // namespace keywall::cli
