// SPDX-License-Identifier: Apache-2.0
// What a rollout needs of the system daemon.
#pragma once

#include <sys/types.h>

#include <ctime>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/base/result.h"

namespace keywall::rollout {

// Starts the daemon if need be, and has it load the policies. Adds what it has to say.
Result<> put_in_force(const std::string &policy, std::vector<std::string> &errors,
                      std::vector<std::string> &notes);

// Takes policies that are marked as disabled out of the kernel, whether or not the daemon runs.
Result<> lift(const std::set<std::string> &policies);

// The policies in force that name units.
std::vector<std::string> policies_with_units();

struct Protection {
    std::vector<pid_t> pids;
    std::string level;                                           // The lowest among them.
    std::map<std::pair<std::string, std::string>, size_t> roles; // How many, by role and level.
    std::set<uid_t> users;
    std::set<std::string> keys; // The TLS keys that were seen to load into a domain.
};

// The unit's processes that run under the policy as it is now.
Result<Protection> protection_of(const std::string &policy, const std::string &unit);

// Fails if a violation of the policy has ended a process since then. People can run a matching
// program too, so a login account counts only if it is among the service's users.
Result<> check_no_deaths(const std::string &policy, std::timespec since,
                         const std::set<uid_t> &users);

} // namespace keywall::rollout
