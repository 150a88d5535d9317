// SPDX-License-Identifier: Apache-2.0
// Some servers load their keys only in a process that they start for a connection.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "daemon/base/fd.h"

namespace keywall::rollout {

// It sends nothing, and its connections last as long as it does.
class Knocker {
public:
    // Connects once to each TCP port on which these processes listen in this network namespace.
    void knock(const std::vector<pid_t> &pids);

private:
    std::map<std::string, Fd> connections_; // By the kernel's text for the address.
};

} // namespace keywall::rollout
