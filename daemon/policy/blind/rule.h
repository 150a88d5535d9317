// SPDX-License-Identifier: Apache-2.0
// The language of a profile's "lent" section, in which every value that crosses has a rule.
#pragma once

#include "daemon/policy/detailed/rule.h"

namespace keywall::policy::blind {

// As detailed::read_rule(). "expect" goes in the rule's "owner", and "fails" in its "count". A
// private field has the kind KW_RULE_FIXED.
std::optional<detailed::Rule> read_rule(detailed::Tokens &tokens, const detailed::Scope &scope,
                                        detailed::Site site, const detailed::Rule &blank);

// Throws a Mistake unless each byte is in one field, or is padding.
void check_layout(const detailed::Struct &layout);

} // namespace keywall::policy::blind
