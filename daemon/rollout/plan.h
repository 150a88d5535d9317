// SPDX-License-Identifier: Apache-2.0
// Which units a policy concerns, and the drop-in of each. Changes nothing.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/policy/load.h"

namespace keywall::rollout {

struct Plan {
    policy::LoadedPolicy loaded;
    bool is_installed = true; // If not, it is the ready policy of that name.
    std::set<std::string> programs;
    std::map<std::string, std::string> drop_ins; // The text, by unit.
    std::vector<std::string> notes;
};

// Adds the errors in the policy's file to "errors".
Result<Plan> make_plan(const std::string &name, std::vector<std::string> &errors);

} // namespace keywall::rollout
