// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "daemon/discover/survey.h"

namespace keywall::discover {

// A policy for what the unit's processes hold. Fails with the reason if none can protect it.
Result<std::string> draft_policy(const std::string &unit, const Survey &survey);

} // namespace keywall::discover
