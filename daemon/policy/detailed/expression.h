// SPDX-License-Identifier: Apache-2.0
// Turns a size, which is written as in C, into the monitor's terms.
#pragma once

#include "daemon/policy/detailed/scope.h"
#include "daemon/policy/profile_tables.h"

namespace keywall::policy::detailed {

// When the monitor works a size out. Only after the call is there a result.
enum class Moment { before_call, after_call };

// Stops at the first token that can't continue the size. Throws a Mistake.
Terms read_expression(Tokens &tokens, const Scope &scope, Moment moment);

} // namespace keywall::policy::detailed
