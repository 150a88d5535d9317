// SPDX-License-Identifier: Apache-2.0
// For each cause of a violation: which rule it breaks, what that means, and the ways out.
// Likewise for each cause of open guards.
#pragma once

#include <string>
#include <vector>

#include "daemon/policy/grant.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::api {

struct Advice {
    std::vector<std::string> keys; // The rule is the first of these that the policy has.
    std::string explanation;
    std::vector<std::string> remedies;
};

// "grant" is the one that the process ran under, or null if it is gone. Nothing is escaped.
Advice advise(const v1::Event &event, const policy::Grant *grant);

struct GuardAdvice {
    std::string cause;
    std::string remedy;
};

// Nothing is escaped.
GuardAdvice advise(const v1::OpenGuards &open);

} // namespace keywall::api
