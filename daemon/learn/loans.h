// SPDX-License-Identifier: Apache-2.0
// Mends a draft's rules for memory, from what audit mode found.
#pragma once

#include <map>
#include <tuple>

#include "daemon/headers/draft.h"
#include "daemon/learn/reach.h"

namespace keywall::learn {

// The parameter that a finding blames, or null if the function has no such parameter. That of a
// function which is undeclared or variadic is added.
headers::Slot *blamed_argument(headers::Draft &draft, const kw_finding &finding);

// Each of its functions returns false if no rule can describe the finding.
class Loans {
public:
    explicit Loans(headers::Draft &draft) : draft_(draft) {}

    bool lend(kw_finding write);
    bool keep(const kw_finding &finding);
    // Takes the rule away, so that the next run shows how far the library writes.
    bool withdraw(const kw_finding &finding);
    // Has a struct copied, which is faster than writing it in place.
    void hasten(const kw_finding &finding);

private:
    headers::Struct *struct_of(const headers::Slot &slot);
    headers::Slot *blamed_slot(const kw_finding &finding);
    Reach &reach_of(const kw_finding &finding);
    bool lend_argument(const kw_finding &write, headers::Slot &slot);
    bool lend_field(const kw_finding &write, headers::Slot &field);
    void keep_struct(const std::string &shape);

    headers::Draft &draft_;
    std::map<std::tuple<std::string, size_t, int>, Reach> reaches_;
    std::set<std::string> in_place_; // The structs for which a copy has failed.
};

} // namespace keywall::learn
