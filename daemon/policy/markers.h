// SPDX-License-Identifier: Apache-2.0
// "keywall disable NAME" and "keywall enable --audit NAME" leave the admin's file alone. They make
// an empty file, disabled.d/NAME or audit.d/NAME, beside the policies' directory.
#pragma once

#include <set>
#include <string>

#include "daemon/base/result.h"

namespace keywall::policy {

enum class Marker { disabled, audit };

std::string marker_directory(const std::string &policy_directory, Marker marker);

// The names of the policies that have the marker. A marker lifts a protection, so this refuses a
// directory that anyone can change but root and the caller.
Result<std::set<std::string>> marked_policies(const std::string &policy_directory, Marker marker);

// The name of the policy in a file.
std::string name_of_policy(const std::string &path);

} // namespace keywall::policy
