// SPDX-License-Identifier: Apache-2.0
// Makes room for the monitor in a container's seccomp profile.
//
// Debian 12's libseccomp doesn't know mseal. There the profile is restated as a list of what it
// denies, with a filter that gives ENOSYS for every other call that has no name.
#pragma once

#include <nlohmann/json.hpp>

#include "daemon/base/result.h"

namespace keywall::runc {

// Allows its calls by name. A runtime skips a name that its libseccomp doesn't know.
void allow_monitor_calls(nlohmann::json &profile);

bool denies_by_default(const nlohmann::json &profile);

// For a libseccomp that can't name mseal: turns a list of what is allowed into one of what is
// denied. That lets through every call that has no name, so it needs deny_unnamed_calls().
Result<> restate_as_deny_list(nlohmann::json &profile);

// For this process and all that it starts, each of those but mseal then gives ENOSYS.
Result<> deny_unnamed_calls();

} // namespace keywall::runc
