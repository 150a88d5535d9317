// SPDX-License-Identifier: Apache-2.0
// Puts services under a policy, and takes them out again.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/rollout/daemon.h"

namespace keywall::rollout {

struct UnitOutcome {
    std::string unit;
    bool was_restarted = false; // One that isn't running is left so.
    Protection protection{};
    bool is_due = false; // It runs, and was left to be restarted later.
};

struct Outcome {
    std::vector<std::string> policies;
    std::vector<std::string> drop_ins; // The files written or removed.
    std::string installed;             // The copy of a ready policy, if one was made.
    std::vector<UnitOutcome> units;
    std::vector<std::string> notes;
    std::vector<std::string> warnings; // About the keys. Unlike the notes, they outlast a rollback.
    std::vector<std::string> errors;   // Empty on success.
    bool was_rolled_back = false;
    bool is_change = true; // False if "enable" found nothing to write, reload or restart.
};

struct EnableOptions {
    bool audit = false;
    bool dry_run = false;    // Change nothing, and say what would be done.
    bool no_restart = false; // So nothing is checked, and the units go on as they were.
    void (*progress)(std::string_view step) = [](std::string_view) {}; // Before each slow step.
};

// Either every running unit of the policy is up and protected, or the change is rolled back.
Outcome enable(const std::string &name, EnableOptions options);

// The policies stay installed, but no reload or boot puts them in force until they are enabled.
Outcome disable(const std::set<std::string> &names);

} // namespace keywall::rollout
