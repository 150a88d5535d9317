// SPDX-License-Identifier: Apache-2.0
// "keywall enable --audit NAME" leaves the admin's file alone, and makes audit.d/NAME instead.
#pragma once

#include <set>
#include <string>

#include "daemon/base/result.h"

namespace keywall::service {

// Beside the policies' directory.
std::string audit_directory(const std::string &policy_directory);

// The names of the policies that are marked. A marker lifts a protection, so this refuses a
// directory that anyone can change but root and the caller.
Result<std::set<std::string>> read_audit_markers(const std::string &directory);

} // namespace keywall::service
