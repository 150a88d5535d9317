// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/lengths.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/headers/names.h"

namespace keywall::headers {
namespace {

using Kind = Type::Kind;

bool is_buffer(const Slot &slot)
{
    return slot.is(Kind::pointer) && !slot.points_to(Kind::record) &&
           !slot.points_to(Kind::function) && !is_length(slot) && !names_context(slot.name);
}

// Its name says that it belongs to another buffer.
bool is_claimed(const Slots &slots, size_t length, size_t buffer)
{
    const std::string &name = slots[length].name;
    for (size_t i = 0; i < slots.size(); i++) {
        if (i != buffer && is_buffer(slots[i]) && names_length_of(name, slots[i].name))
            return true;
    }
    return false;
}

// As in fread.
bool is_size_and_count(const Slots &slots, size_t first)
{
    if (first + 1 >= slots.size() || !is_length(slots[first + 1]) ||
        !slots[first].is(Kind::integer) || !slots[first + 1].is(Kind::integer))
        return false;
    const std::string &second = slots[first + 1].name;
    return (has_word(slots[first].name, {"size"}) &&
            has_word(second, {"n", "nmemb", "count", "nitems", "items", "num"})) ||
           second.starts_with("argument");
}

} // namespace

bool is_length(const Slot &slot)
{
    if (number_in(slot).empty())
        return false;
    const Type &number = slot.is(Kind::pointer) ? *slot.type->target : *slot.type;
    return slot.name.starts_with("argument") ? has_part(number.alias, {"size", "len"})
                                             : names_length(slot.name);
}

std::string length_of(const Slots &slots, size_t buffer)
{
    // Of those that are named after it, the nearest; one that is passed by value comes first.
    for (const Kind kind : {Kind::integer, Kind::pointer}) {
        for (size_t distance = 1; distance <= 3; distance++) {
            for (const size_t i : {buffer + distance, buffer - distance}) {
                if (i < slots.size() && slots[i].is(kind) && is_length(slots[i]) &&
                    names_length_of(slots[i].name, slots[buffer].name))
                    return number_in(slots[i]);
            }
        }
    }
    const auto is_free = [&](size_t i) {
        return i < slots.size() && is_length(slots[i]) && !is_claimed(slots, i, buffer);
    };
    // Two buffers, and then their lengths in the same order.
    const bool is_second = buffer > 0 && is_buffer(slots[buffer - 1]);
    const bool is_first =
        buffer + 3 < slots.size() && is_buffer(slots[buffer + 1]) && is_length(slots[buffer + 3]);
    if ((is_first || (is_second && buffer + 1 < slots.size() && is_length(slots[buffer + 1]))) &&
        is_free(buffer + 2))
        return number_in(slots[buffer + 2]);
    if (is_free(buffer + 1) && is_size_and_count(slots, buffer + 1))
        return slots[buffer + 1].name + " * " + slots[buffer + 2].name;
    if (is_free(buffer + 1))
        return number_in(slots[buffer + 1]);
    // The numbers before it may all belong to the buffer that they follow.
    size_t first = buffer;
    while (first > 0 && slots[first - 1].is(Kind::integer) && is_length(slots[first - 1]))
        first--;
    first = std::min(first, buffer - 1);
    if (is_free(buffer - 1) && (first == 0 || !is_buffer(slots[first - 1])))
        return number_in(slots[buffer - 1]);
    return "";
}

std::string scaled(const std::string &length, uint64_t factor)
{
    return factor == 1 ? length : fmt::format("{} * {}", length, factor);
}

} // namespace keywall::headers
