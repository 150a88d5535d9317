// SPDX-License-Identifier: Apache-2.0
// The language in which a version 2 profile says what one value means.
#pragma once

#include <optional>

#include "daemon/policy/detailed/model.h"
#include "daemon/policy/detailed/scope.h"

namespace keywall::policy::detailed {

enum class Site { parameter, result, field, pointee };

// Reads all that is left, into a copy of "blank", which has its place, name and position. Gives
// nothing for "_" or a number, which only sizes use. Throws a Mistake.
std::optional<Rule> read_rule(Tokens &tokens, const Scope &scope, Site site, const Rule &blank);

} // namespace keywall::policy::detailed
