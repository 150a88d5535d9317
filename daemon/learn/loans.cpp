// SPDX-License-Identifier: Apache-2.0
#include "daemon/learn/loans.h"

#include <algorithm>

#include "daemon/base/text.h"
#include "daemon/headers/infer.h"
#include "daemon/headers/lengths.h"

namespace keywall::learn {
namespace {

using headers::Slot;
using headers::Slots;
using Kind = headers::Type::Kind;

constexpr const char *seen_size =
    "this size covers the writes of one run; other input may need more";
constexpr const char *guessed_size = "this size is a guess that fits the writes of one run";
constexpr const char *kept_for_good = "the library keeps it; say until when, with \"kept by\"";

headers::Function *function_of(headers::Draft &draft, const kw_finding &finding)
{
    const auto found = draft.functions.find(field_text(finding.function));
    return found != draft.functions.end() ? &found->second : nullptr;
}

bool is_open_ended(const headers::Function &function)
{
    return function.type == nullptr || function.type->is_variadic;
}

bool may_be_memory(const Slot &slot)
{
    const bool is_word =
        slot.type == nullptr || (slot.is(Kind::pointer) && !slot.points_to(Kind::function));
    return is_word && slot.rule != "stream" && !slot.rule.ends_with("path");
}

// The monitor knows no prototypes, so it may blame a register that holds no argument.
bool blame_a_pointer(const headers::Function &function, kw_finding &write)
{
    const auto is_pointer = [&](size_t i) {
        return i < function.arguments.size() ? may_be_memory(function.arguments[i])
                                             : is_open_ended(function);
    };
    if (write.field >= 0 || is_pointer(write.argument))
        return true;
    const uint64_t end = write.arguments[write.argument] + write.number;
    write.number = UINT32_MAX;
    for (size_t i = 0; i < KW_MAX_ARGUMENTS; i++) {
        if (is_pointer(i) && end - write.arguments[i] - 1 < write.number) {
            write.number = end - write.arguments[i];
            write.argument = static_cast<uint8_t>(i);
        }
    }
    return is_pointer(write.argument);
}

bool lies_in_struct(const Slot &slot, const kw_finding &write)
{
    return slot.points_to(Kind::record) && write.number <= slot.type->target->record->size;
}

bool give_size(Slot &slot, const char *rule, const std::string &guess, const Reach &reach)
{
    const std::string size = guess.empty() ? fixed_size(reach) : guess;
    if (size.empty())
        return false;
    slot.rule = rule;
    slot.size = size;
    slot.shape = slot.options = "";
    slot.doubt = guess.empty() ? seen_size : guessed_size;
    return true;
}

} // namespace

Slot *blamed_argument(headers::Draft &draft, const kw_finding &finding)
{
    headers::Function *function = function_of(draft, finding);
    if (function == nullptr || finding.argument >= KW_MAX_ARGUMENTS)
        return nullptr;
    if (is_open_ended(*function))
        extend(function->arguments, finding.argument + 1);
    return finding.argument < function->arguments.size() ? &function->arguments[finding.argument]
                                                         : nullptr;
}

headers::Struct *Loans::struct_of(const Slot &slot)
{
    const auto found = draft_.structs.find(slot.shape);
    return found != draft_.structs.end() ? &found->second : nullptr;
}

Slot *Loans::blamed_slot(const kw_finding &finding)
{
    Slot *argument = blamed_argument(draft_, finding);
    headers::Struct *shape = argument != nullptr ? struct_of(*argument) : nullptr;
    if (shape == nullptr || finding.field < 0)
        return argument;
    const auto field =
        std::ranges::find(shape->fields, static_cast<uint64_t>(finding.field), &Slot::offset);
    return field != shape->fields.end() ? &*field : nullptr;
}

// A field's rule serves every function that takes its struct.
Reach &Loans::reach_of(const kw_finding &finding)
{
    const std::string &shape = blamed_argument(draft_, finding)->shape;
    if (finding.field >= 0 && !shape.empty())
        return reaches_[{shape, KW_NO_ARGUMENT, finding.field}];
    return reaches_[{field_text(finding.function), finding.argument, finding.field}];
}

bool Loans::lend(kw_finding write)
{
    headers::Function *function = function_of(draft_, write);
    if (function == nullptr || write.argument >= KW_MAX_ARGUMENTS ||
        !blame_a_pointer(*function, write))
        return false;
    // Any of an undeclared function's registers may hold the length.
    if (function->type == nullptr)
        extend(function->arguments, 6);
    Slot *slot = blamed_slot(write);
    if (slot == nullptr || !may_be_memory(*slot))
        return false;
    reach_of(write).writes.push_back(write);
    const bool is_lent = slot == blamed_argument(draft_, write) ? lend_argument(write, *slot)
                                                                : lend_field(write, *slot);
    if (!is_lent)
        reach_of(write).writes.pop_back();
    return is_lent && (write.kept == 0 || keep(write));
}

bool Loans::lend_argument(const kw_finding &write, Slot &slot)
{
    if (write.field < 0 && lies_in_struct(slot, write)) {
        if (!slot.rule.starts_with("out"))
            lend_struct(draft_, slot);
        return true;
    }
    if (write.field >= 0 && !slot.points_to(Kind::pointer))
        return false;
    // An earlier call is blamed for anything that lies above one of its pointers.
    if (write.kept != 0 && slot.points_to(Kind::record) && slot.type->target->record->size != 0)
        return false;
    const Reach &reach = reach_of(write);
    const Slots &arguments = function_of(draft_, write)->arguments;
    return give_size(slot, write.field < 0 ? "out" : "pointer to out",
                     size_from_arguments(arguments, write.argument, reach), reach);
}

bool Loans::lend_field(const kw_finding &write, Slot &field)
{
    Slot &argument = *blamed_argument(draft_, write);
    // The field was taken not to be set yet.
    if (!argument.options.empty() && !field.rule.empty()) {
        argument.options.clear();
        return true;
    }
    const Slots &fields = struct_of(argument)->fields;
    if (lies_in_struct(field, write)) {
        if (field.type->target->record == argument.type->target->record)
            return give_size(field, "out", std::to_string(field.type->target->size), {});
        lend_struct(draft_, field);
        return true;
    }
    Reach &reach = reach_of(write);
    // The monitor doesn't report the fields' values, so a size stands until a run overruns it.
    const std::string length = length_of(fields, &field - fields.data());
    const std::string size = headers::scaled(length, element_size(field));
    const bool is_usable =
        !length.empty() && !length.starts_with('*') && !reach.refuted.contains(size);
    return give_size(field, "out", is_usable ? size : "", reach);
}

void Loans::keep_struct(const std::string &shape)
{
    in_place_.insert(shape);
    draft_.structs.at(shape).state.clear();
    for (auto &[name, function] : draft_.functions) {
        for (Slot &slot : function.arguments)
            slot.is_kept |= slot.shape == shape && slot.rule == "out";
    }
}

bool Loans::keep(const kw_finding &finding)
{
    Slot *slot = blamed_slot(finding);
    if (slot == nullptr || slot->rule.empty())
        return false;
    // An input shares the copy of a buffer that it overlaps, and needs no rule to stay readable.
    if (slot->rule == "in" && slot->shape.empty())
        return withdraw(finding);
    // Nothing says which of the calls that were given a struct kept it.
    if (struct_of(*slot) != nullptr)
        keep_struct(slot->shape);
    slot->is_kept = true;
    if (slot->doubt.find(kept_for_good) == std::string::npos)
        slot->doubt += std::string(slot->doubt.empty() ? "" : ". And ") + kept_for_good;
    return true;
}

bool Loans::withdraw(const kw_finding &finding)
{
    Slot *slot = blamed_slot(finding);
    if (slot == nullptr)
        return false;
    if (headers::Struct *shape = struct_of(*slot)) {
        shape->state.clear();
        return in_place_.insert(slot->shape).second;
    }
    reach_of(finding).refuted.insert(slot->size);
    slot->rule = slot->size = "";
    return true;
}

void Loans::hasten(const kw_finding &finding)
{
    const Slot *slot = blamed_slot(finding);
    headers::Struct *shape = slot != nullptr && slot->rule == "out" ? struct_of(*slot) : nullptr;
    if (shape != nullptr && !in_place_.contains(slot->shape))
        shape->state = "unknown";
}

} // namespace keywall::learn
