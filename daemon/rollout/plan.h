// SPDX-License-Identifier: Apache-2.0
// Which units a policy concerns, and the drop-in of each. Changes nothing.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/base/result.h"

namespace keywall::rollout {

struct Plan {
    std::set<std::string> programs;
    std::map<std::string, std::string> drop_ins; // The text, by unit.
    std::vector<std::string> notes;
};

// Adds the errors in the policy's file to "errors".
Result<Plan> make_plan(const std::string &name, std::vector<std::string> &errors);

} // namespace keywall::rollout
