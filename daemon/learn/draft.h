// SPDX-License-Identifier: Apache-2.0
// The policy and the profiles that "keywall learn" drafts, as text.
#pragma once

#include <string>
#include <vector>

#include "daemon/learn/verdict.h"

namespace keywall::learn {

std::string draft_policy(const run::Command &command, const Trial &trial,
                         const std::vector<Verdict> &verdicts);
std::string draft_profile(const Verdict &verdict);

} // namespace keywall::learn
