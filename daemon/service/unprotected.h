// SPDX-License-Identifier: Apache-2.0
// Processes that a policy matches, found in /proc: the hooks know only those that began under them.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "daemon/service/container.h"
#include "daemon/service/policies.h"
#include "daemon/service/viewer.h"

namespace keywall::service {

struct MatchingProcess {
    pid_t pid = 0;
    std::string program;
    std::string policy;
    uid_t uid = 0;
    bool has_monitor = false; // It is protected in some way that this daemon can't vouch for.
};

// Protected or not, sorted by pid, and without the last two fields.
std::vector<MatchingProcess> find_matching(const Policies &policies);
std::vector<MatchingProcess> find_matching(const Containers &containers);

// Fills those in. False if the viewer may not see the process, or it no longer runs the program.
bool observe(MatchingProcess &process, Viewer viewer);

} // namespace keywall::service
