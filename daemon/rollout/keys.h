// SPDX-License-Identifier: Apache-2.0
// What "enable" checks for a policy with tls-keys.
#pragma once

#include <ctime>
#include <set>
#include <string>
#include <vector>

#include "daemon/policy/grant.h"

namespace keywall::rollout {

// Waits until a process of the unit has loaded a listed key into its domain, and returns those
// keys: none only if the unit has no process. Fails if none loads, or if the service has exposed
// one since the given time.
Result<std::set<std::string>> await_keys(const std::string &policy, const std::string &unit,
                                         std::timespec since);

// A sentence for each running service, besides these units, that holds a listed key.
std::vector<std::string> other_holders(const policy::GrantDomain &domain,
                                       const std::set<std::string> &units);

} // namespace keywall::rollout
