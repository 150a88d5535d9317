// SPDX-License-Identifier: Apache-2.0
// The words in which x86-64 passes a call's arguments, and the fields of a struct: the places for
// which a profile has rules.
#pragma once

#include "daemon/headers/declarations.h"

namespace keywall::headers {

struct Slot {
    std::string name;
    const Type *type = nullptr; // Null if the headers don't give it.
    uint64_t offset = 0;        // Of a field.
    std::string rule{};         // Empty if it needs none.
    std::string size{};         // Of a buffer: follows the rule.
    std::string shape{};        // A struct's or a callback's name: follows the rule.
    std::string options{};      // The words after those, but for "kept".
    bool is_kept = false;
    bool is_needed = false; // By a rule other than its siblings'.
    std::string doubt{};    // What a person should check.

    [[nodiscard]] bool is(Type::Kind kind) const { return type != nullptr && type->kind == kind; }
    [[nodiscard]] bool points_to(Type::Kind kind) const
    {
        return type != nullptr && type->points_to(kind);
    }
};

using Slots = std::vector<Slot>;

// The first is "result_" if the caller passes room for a struct that the function returns.
Slots slots_of_call(const Type &function);
// Leaves out the members of unions.
Slots slots_of_struct(const Record &record);
// Adds arguments of unknown types, until there are that many.
void extend(Slots &arguments, size_t count);

// "u32" and the like; empty unless it is an integer that a size can use.
std::string number_name(const Type &type);
// How a size refers to the number that a slot is or points to; empty if it is no such thing.
std::string number_in(const Slot &slot);
// Of what a pointer points to; 1 if that is unknown.
uint64_t element_size(const Slot &slot);

} // namespace keywall::headers
