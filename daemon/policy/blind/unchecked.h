// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace keywall::policy::blind {

// The first function of a compiled profile by which a value crosses unchecked. Empty if there is
// none.
std::string first_unchecked(const std::string &profile);

} // namespace keywall::policy::blind
