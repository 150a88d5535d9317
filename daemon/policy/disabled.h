// SPDX-License-Identifier: Apache-2.0
// "keywall disable NAME" leaves the admin's file alone, and makes disabled.d/NAME instead.
#pragma once

#include <set>
#include <string>

#include "daemon/base/result.h"

namespace keywall::policy {

// Beside the policies' directory.
std::string disabled_directory(const std::string &policy_directory);

// A marker lifts a protection, so this refuses a directory that others could change.
Result<std::set<std::string>> disabled_policies(const std::string &policy_directory);

// The name of the policy in a file.
std::string name_of_policy(const std::string &path);

} // namespace keywall::policy
