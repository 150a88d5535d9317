// SPDX-License-Identifier: Apache-2.0
// Puts services under a policy, and takes them out again.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "daemon/rollout/daemon.h"

namespace keywall::rollout {

struct UnitOutcome {
    std::string unit;
    bool was_restarted = false; // One that isn't running is left so.
    Protection protection{};
};

struct Outcome {
    std::vector<std::string> policies;
    std::vector<std::string> drop_ins; // The files written or removed.
    std::vector<UnitOutcome> units;
    std::vector<std::string> notes;
    std::vector<std::string> errors; // Empty on success.
    bool was_rolled_back = false;
};

// Either every running unit of the policy is up and protected, or the change is rolled back.
Outcome enable(const std::string &name, bool audit);

// The policies stay installed, but no reload or boot puts them in force until they are enabled.
Outcome disable(const std::set<std::string> &names);

} // namespace keywall::rollout
