// SPDX-License-Identifier: Apache-2.0
// What the names in a rule can mean. All are collected before any rule is read.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/policy/detailed/tokens.h"

namespace keywall::policy::detailed {

// How a size reads a value. Widths are as in struct kw_term.
struct Shape {
    int8_t width = 8;
    bool is_indirect = false; // "pointer to" stands before the rest.
    int8_t pointee = 8;
    std::vector<std::string> structs{}; // Several, if it has a list of rules.
};

struct Member {
    unsigned place = 0;
    Shape shape{};
};

// The parameters of a function, or the fields of a struct.
struct Members {
    std::map<std::string, Member> named;
    uint32_t struct_size = 0; // 0 for parameters.
    int8_t result = 8;
    bool is_callback = false;
};

struct Declarations {
    bool is_lent = false; // Those of the "lent" section.
    std::map<std::string, Members> structs;
    std::set<std::string> callbacks;
    std::map<std::string, int8_t> results; // The widths of functions, by their exact names.
};

struct Scope {
    const Declarations *declared;
    const Members *members;
    bool may_search; // For a name that is close to a wrong one.
};

// Of a type such as "i32".
std::optional<int8_t> width_of(std::string_view type);

// Whether the next word stands alone, and so can name a type or a struct rather than start a size.
bool stands_alone(Tokens tokens);

// Adds what one rule says of its value. It leaves mistakes for whoever reads the rule.
void add_to_shape(Shape &shape, Tokens rule, const Declarations &declared);

// '"NAME" is not WHAT; ' and then a name that is close, or else the remedy.
Mistake unknown_name(const Scope &scope, std::string_view name, std::string_view what,
                     const std::vector<std::string_view> &candidates, std::string_view remedy);

template <typename Map> std::vector<std::string_view> keys_of(const Map &map)
{
    std::vector<std::string_view> keys;
    keys.reserve(map.size());
    for (const auto &entry : map)
        keys.push_back(entry.first);
    return keys;
}

} // namespace keywall::policy::detailed
