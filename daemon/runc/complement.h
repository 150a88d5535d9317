// SPDX-License-Identifier: Apache-2.0
// The arguments of a system call that none of a profile's rules for it match.
#pragma once

#include <vector>

#include <nlohmann/json.hpp>

#include "daemon/base/result.h"

namespace keywall::runc {

// Each rule is given by its "args", and so is each of the result: together, those match exactly
// what the given ones don't.
Result<std::vector<nlohmann::json>> complement_of(const std::vector<nlohmann::json> &rules);

} // namespace keywall::runc
