// SPDX-License-Identifier: Apache-2.0
// A version 2 profile, which compiles to rules with details. Names in its sizes are resolved.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "daemon/policy/model.h"
#include "daemon/policy/profile_tables.h"

namespace keywall::policy::detailed {

constexpr unsigned pointer_size = 8;

// But for the last group, the members are as in struct kw_rule and struct kw_detail.
struct Rule {
    kw_rule_kind kind = KW_RULE_IN;
    unsigned place = 0;
    uint32_t constant = 0;
    uint16_t source = 0;
    uint32_t flags = 0;
    std::string name{};
    Terms when{}, size{}, count{}, from{}, upto{}, owner{};

    Position position{};
    std::string target{};           // The name of a struct or a callback.
    std::set<std::string> listed{}; // The fields after "only" or "without".
    bool is_only = false;
    std::shared_ptr<const std::vector<Rule>> pointee{}; // Of "pointer to": one rule, or none.

    [[nodiscard]] std::array<const Terms *, 6> expressions() const
    {
        return {&when, &size, &count, &from, &upto, &owner};
    }
};

using Rules = std::vector<Rule>;

struct Struct {
    uint32_t size = 0;
    uint16_t state = KW_STATE_IN_PLACE;
    bool is_unchecked = false;
    Located<std::string> cleanup;
    Rules fields;
    Terms last; // In the "lent" section.
};

// What stands under one key of "functions".
struct Prototype {
    std::vector<Located<std::string>> names; // Or patterns.
    Rules rules;
};

struct Profile {
    std::vector<Located<std::string>> fits;
    std::vector<Located<std::string>> entries;
    std::vector<Located<std::string>> optional;
    bool has_own_optional = true; // So each of those must be described.
    std::vector<Prototype> functions;
    std::map<std::string, std::shared_ptr<const Rules>> callbacks;
    std::map<std::string, Struct> structs;
    Rules lent; // For good.
};

// What the program may call in the installed library: for each name, its rules or else null.
using Callable = std::map<std::string, const Rules *>;

} // namespace keywall::policy::detailed
