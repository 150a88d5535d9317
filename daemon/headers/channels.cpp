// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/channels.h"

#include <algorithm>

#include "daemon/headers/names.h"

namespace keywall::headers {
namespace {

using Kind = Type::Kind;

const Record *handle_of(const Type *type)
{
    return type != nullptr && type->points_to(Kind::record) ? type->target->record : nullptr;
}

bool is_channel_count(const Slot &slot)
{
    return slot.is(Kind::integer) && slot.rule.empty() && has_word(slot.name, {"channels"});
}

bool is_in_frames(const Slot &slot)
{
    return slot.rule == "out" && element_size(slot) > 1 && has_word(slot.size, {"frame", "frames"});
}

// Beside a number of channels, it is likelier to be one for each.
bool is_one_sample(const Slot &slot)
{
    return slot.rule == "out" && slot.points_to(Kind::floating) &&
           slot.size == std::to_string(element_size(slot));
}

// Returns whether a parameter, or a field of one, gives the number.
bool remember_channels(Draft &draft, Function &maker)
{
    for (Slot &slot : maker.arguments) {
        Slot *count = is_channel_count(slot) ? &slot : nullptr;
        if (draft.structs.contains(slot.shape)) {
            Slots &fields = draft.structs.at(slot.shape).fields;
            const auto field = std::ranges::find_if(fields, is_channel_count);
            count = field != fields.end() ? &*field : nullptr;
        }
        if (count != nullptr) {
            count->is_needed = true;
            maker.returns = "remember " + (count == &slot ? "" : slot.name + "->") + count->name;
            return true;
        }
    }
    return false;
}

bool remember_in_makers(Draft &draft, const Record *handle)
{
    bool is_known = false;
    for (auto &[name, function] : draft.functions) {
        if (function.type != nullptr && handle_of(function.type->target) == handle)
            is_known |= remember_channels(draft, function);
    }
    return is_known;
}

} // namespace

void count_channels(Draft &draft)
{
    for (auto &[name, function] : draft.functions) {
        const auto own = std::ranges::find_if(function.arguments, is_channel_count);
        for (Slot &slot : function.arguments) {
            if (own != function.arguments.end() && (is_in_frames(slot) || is_one_sample(slot))) {
                slot.size += " * " + own->name;
                continue;
            }
            if (!is_in_frames(slot))
                continue;
            const Slot &first = function.arguments.front();
            const Record *handle = handle_of(first.type);
            if (handle != nullptr && remember_in_makers(draft, handle))
                slot.size += " * remembered(" + first.name + ")";
            else
                slot.doubt = "if a frame has several channels, multiply by their number";
        }
    }
}

} // namespace keywall::headers
