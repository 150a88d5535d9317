// SPDX-License-Identifier: Apache-2.0
// Puts the rules of structs and callbacks under those that name them, and drops what has no effect.
#pragma once

#include "daemon/policy/detailed/model.h"

namespace keywall::policy::detailed {

// Reports what would keep a profile from compiling, such as a struct that points to itself.
void check_nesting(const Profile &profile, Diagnostics &diagnostics);

// For a profile with no errors. Adds the rules of what it lends for good to "lent".
void compile(const Profile &profile, const Callable &callable, ProfileTables &tables,
             std::vector<kw_rule> &lent);

} // namespace keywall::policy::detailed
