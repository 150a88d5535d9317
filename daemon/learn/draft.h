// SPDX-License-Identifier: Apache-2.0
// The policy and the profiles that "keywall learn" drafts, as text.
#pragma once

#include <string>
#include <vector>

#include "daemon/learn/verdict.h"

namespace keywall::learn {

// The lines for what the process did, by the causes in a kw_tally.
std::string allowances(uint64_t causes);

std::string draft_policy(const run::Command &command, const Trial &trial,
                         const std::vector<Verdict> &verdicts);
std::string draft_profile(const Verdict &verdict);

} // namespace keywall::learn
