// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/slots.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/headers/names.h"

namespace keywall::headers {
namespace {

using Kind = Type::Kind;

constexpr size_t integer_registers = 6;
constexpr size_t floating_registers = 8;
constexpr uint64_t word = 8;

bool is_floating(const Type &type)
{
    return type.kind == Kind::floating || (type.kind == Kind::array && is_floating(*type.target));
}

bool is_passed_in_memory(const Type &type)
{
    return type.size > 2 * word || (type.kind == Kind::floating && type.size > word);
}

struct Word {
    Slot slot;
    bool is_floating = false;
};

std::vector<Word> words_of(const Member &parameter)
{
    const Type &type = *parameter.type;
    if (type.kind != Kind::record && type.size <= word)
        return {{{parameter.name, &type}, is_floating(type)}};
    std::vector<Word> words((type.size + word - 1) / word, {{parameter.name}, false});
    for (size_t i = 0; type.record != nullptr && i < words.size(); i++) {
        bool has_integer = false;
        for (const Member &field : type.record->fields) {
            if (field.offset >= (i + 1) * word || field.offset + field.type->size <= i * word)
                continue;
            (is_floating(*field.type) ? words[i].is_floating : has_integer) = true;
            if (field.offset == i * word && !field.is_in_union)
                words[i].slot = {field.name, field.type};
        }
        words[i].is_floating &= !has_integer;
    }
    return words;
}

void name_all(Slots &slots)
{
    std::set<std::string> taken;
    for (size_t i = 0; i < slots.size(); i++) {
        std::string &name = slots[i].name;
        name = unique_name(name.empty() ? fmt::format("argument{}", i + 1) : name, taken);
    }
}

} // namespace

Slots slots_of_call(const Type &function)
{
    Slots registers;
    Slots stack;
    size_t floating = 0;
    if (function.target->kind == Kind::record && is_passed_in_memory(*function.target))
        registers.push_back({"result", nullptr, 0, "out", std::to_string(function.target->size)});
    for (const Member &parameter : function.parameters) {
        const std::vector<Word> words = words_of(parameter);
        const size_t floats = std::ranges::count(words, true, &Word::is_floating);
        const bool fits = !is_passed_in_memory(*parameter.type) &&
                          registers.size() + words.size() - floats <= integer_registers &&
                          floating + floats <= floating_registers;
        floating += fits ? floats : 0;
        for (const Word &part : words) {
            if (!fits || !part.is_floating)
                (fits ? registers : stack).push_back(part.slot);
        }
    }
    if (!stack.empty())
        registers.resize(integer_registers, {"unused"});
    registers.insert(registers.end(), stack.begin(), stack.end());
    name_all(registers);
    return registers;
}

Slots slots_of_struct(const Record &record)
{
    Slots slots;
    for (const Member &field : record.fields) {
        if (!field.is_in_union)
            slots.push_back({field.name, field.type, field.offset});
    }
    name_all(slots);
    return slots;
}

void extend(Slots &arguments, size_t count)
{
    arguments.resize(std::max(count, arguments.size()));
    name_all(arguments);
}

std::string number_name(const Type &type)
{
    if (type.kind != Kind::integer || type.size == 0 || type.size > word)
        return "";
    return fmt::format("{}{}", type.is_signed ? 'i' : 'u', 8 * type.size);
}

std::string number_in(const Slot &slot)
{
    if (slot.is(Kind::integer) && slot.rule.empty() && !number_name(*slot.type).empty())
        return slot.name;
    const bool is_one_number = slot.points_to(Kind::integer) && slot.type->target->size > 1 &&
                               slot.size.empty() && !number_name(*slot.type->target).empty();
    return is_one_number ? "*" + slot.name : "";
}

uint64_t element_size(const Slot &slot)
{
    return slot.is(Kind::pointer) ? std::max<uint64_t>(slot.type->target->size, 1) : 1;
}

} // namespace keywall::headers
