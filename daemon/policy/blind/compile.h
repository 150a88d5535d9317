// SPDX-License-Identifier: Apache-2.0
// Turns a "lent" section into the monitor's rules.
#pragma once

#include "daemon/policy/detailed/model.h"
#include "daemon/policy/diagnostics.h"

namespace keywall::policy::blind {

// Reports the structs that can't go where they are used. compile() needs a profile with no such.
void check(const detailed::Profile &profile, Diagnostics &diagnostics);

void compile(const detailed::Profile &profile, const detailed::Callable &callable,
             ProfileTables &tables);

} // namespace keywall::policy::blind
