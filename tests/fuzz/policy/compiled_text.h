// SPDX-License-Identifier: Apache-2.0
// Reads a compiled profile as sdk/abi/profile.h describes it, with none of the compiler's code.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace keywall::policy {

// Each function's rules, such as "0 buffer: out size=(a1:-4 * 4)". An argument is "aN:WIDTH", and a
// load is "[ADDRESS+OFFSET]:WIDTH". Nested rules stand in braces.
std::map<std::string, std::string> compiled_text(const std::string &profile);

// The size in the last rule of a profile, which may use only arguments and numbers.
int64_t last_size(const std::string &profile, const std::vector<int64_t> &arguments);

} // namespace keywall::policy
