// SPDX-License-Identifier: Apache-2.0
// What each running process holds that a policy could protect.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/discover/key_places.h"

namespace keywall::discover {

struct Holder {
    pid_t pid = 0;
    std::string unit;
    std::string program;
    // True if the key was loaded into a domain, and no copy lies outside.
    std::map<std::string, bool> keys{};
    std::set<std::string> libraries{}; // The sonames of those that have a profile.
    std::set<std::string> files{};     // All that it maps.
    std::string obstacle{};            // Why tls-keys can't protect its keys.
};

struct Survey {
    std::vector<Holder> processes; // Also those that hold nothing.
    size_t unreadable = 0;         // Other users' processes.
};

// Of the processes whose units are wanted.
Survey survey(const KnownKeys &known, const std::function<bool(const std::string &)> &is_wanted);

} // namespace keywall::discover
