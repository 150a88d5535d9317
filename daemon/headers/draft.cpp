// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/draft.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "daemon/base/json.h"
#include "daemon/base/text.h"
#include "daemon/policy/draft_text.h"
#include "sdk/abi/profile.h"

namespace keywall::headers {
namespace {

using policy::comment;

constexpr size_t line_width = 100;

std::string rule_text(const Slot &slot)
{
    if (slot.rule.empty()) {
        const std::string number = number_in(slot);
        if (number.empty())
            return "_";
        return number == slot.name ? number_name(*slot.type)
                                   : number_name(*slot.type->target) + "*";
    }
    std::vector<std::string> words{slot.rule, slot.size, slot.shape, slot.options,
                                   slot.is_kept ? "kept" : ""};
    std::erase(words, "");
    return join(words, " ");
}

std::string entry(const std::string &name, const std::string &value)
{
    const bool is_plain = value.find_first_of(",:?") == std::string::npos;
    return name + ": " + (is_plain ? value : Json().string(value).text());
}

// It has a rule or a doubt, or another's rule names it.
bool matters(const Slot &slot, const Slots &all)
{
    return !slot.rule.empty() || !slot.doubt.empty() || slot.is_needed ||
           std::ranges::any_of(all, [&](const Slot &other) {
               const std::string text = other.rule + " " + other.size + " " + other.options;
               return std::ranges::count(split(text, " *(),"), slot.name) != 0;
           });
}

std::string doubt_lines(std::string_view indent, const Slots &slots)
{
    std::string text;
    for (const Slot &slot : slots) {
        if (!slot.doubt.empty())
            text += comment(indent, fmt::format("CHECK {}: {}.", slot.name, slot.doubt));
    }
    return text;
}

// A list or a map in brackets, over as many lines as it needs.
std::string wrapped(std::string line, const std::vector<std::string> &items, const char *end)
{
    std::string text;
    for (size_t i = 0; i < items.size(); i++) {
        if (i != 0 && line.size() + items[i].size() + 2 > line_width)
            text += std::exchange(line, "   ") + "\n";
        line += (i != 0 ? " " : "") + items[i] + (i + 1 < items.size() ? "," : "");
    }
    return text + line + end + "\n";
}

// Empty if it needs no rules.
std::string call_text(const std::string &name, const Slots &slots, const std::string &returns = "")
{
    size_t count = std::min<size_t>(slots.size(), KW_MAX_ARGUMENTS);
    while (count > 0 && !matters(slots[count - 1], slots))
        count--;
    std::vector<std::string> items;
    for (size_t i = 0; i < count; i++)
        items.push_back(entry(slots[i].name, rule_text(slots[i])));
    if (!returns.empty())
        items.push_back(entry("returns", returns));
    if (items.empty())
        return "";
    return doubt_lines("  ", slots) + wrapped("  " + policy::scalar(name) + ": {", items, "}");
}

std::string struct_text(const std::string &name, const Struct &shape)
{
    std::string text = fmt::format("  {}:\n    size: {}\n", name, shape.record->size);
    if (!shape.state.empty())
        text += fmt::format("    state: {}\n", shape.state);
    std::string fields;
    for (const Slot &field : shape.fields) {
        if (matters(field, shape.fields))
            fields += doubt_lines("      ", {field}) + "      " +
                      entry(field.name, fmt::format("{} {}", field.offset, rule_text(field))) +
                      "\n";
    }
    return text + (fields.empty() ? "" : "    fields:\n" + fields);
}

// The structs and callbacks that the functions lead to.
void collect_shapes(const Draft &draft, const Slots &slots, std::set<std::string> &names)
{
    for (const Slot &slot : slots) {
        if (names.insert(slot.shape).second && draft.structs.contains(slot.shape))
            collect_shapes(draft, draft.structs.at(slot.shape).fields, names);
    }
}

std::set<std::string> shapes_in_use(const Draft &draft)
{
    std::set<std::string> names;
    for (const auto &[name, function] : draft.functions)
        collect_shapes(draft, function.arguments, names);
    return names;
}

std::string section(const char *key, const std::string &body)
{
    return body.empty() ? "" : fmt::format("{}:\n{}", key, body);
}

std::string list_line(const char *key, const std::set<std::string> &items)
{
    return items.empty() ? "" : fmt::format("{}: {}\n", key, policy::list_text(items));
}

std::string functions_text(const Draft &draft)
{
    std::vector<std::string> declared;
    std::vector<std::string> undeclared;
    std::string described;
    for (const auto &[name, function] : draft.functions) {
        const std::string text = call_text(name, function.arguments, function.returns);
        described += text;
        if (text.empty())
            (function.type != nullptr ? declared : undeclared).push_back(policy::scalar(name));
    }
    std::string entries = declared.empty() ? "" : wrapped("    ", declared, ",");
    if (!undeclared.empty())
        entries += comment("    ", "CHECK: no header declares these, so they have no rules.") +
                   wrapped("    ", undeclared, ",");
    return (entries.empty() ? "" : "entries: [\n" + entries + "  ]\n") +
           section("functions", described);
}

} // namespace

std::string profile_text(const Draft &draft, const std::string &origin)
{
    std::string text = comment("", fmt::format("{}, drafted by {}", draft.soname, origin));
    text += "# Its rules come from types and names. CHECK marks what those didn't settle.\n";
    for (const std::string &error : draft.declarations.errors)
        text += comment("", "CHECK: a header compiled only in part: " + error);
    text += "version: 2\n";
    if (!draft.fits.empty())
        text += list_line("fits", {draft.fits});
    text += list_line("lends", draft.lends) + list_line("reads-files", draft.reads_files) +
            list_line("writes-files", draft.writes_files) +
            list_line("path-suffixes", draft.path_suffixes);
    std::string structs;
    std::string callbacks;
    for (const std::string &name : shapes_in_use(draft)) {
        if (draft.structs.contains(name))
            structs += struct_text(name, draft.structs.at(name));
        else if (draft.callbacks.contains(name))
            callbacks += call_text(name, draft.callbacks.at(name));
    }
    return text + section("structs", structs) + section("callbacks", callbacks) +
           functions_text(draft);
}

std::vector<std::string> doubts(const Draft &draft)
{
    std::vector<std::string> all;
    const auto add = [&](const std::string &owner, const Slots &slots) {
        for (const Slot &slot : slots) {
            if (!slot.doubt.empty())
                all.push_back(fmt::format("{}: {}: {}", owner, slot.name, slot.doubt));
        }
    };
    for (const std::string &name : shapes_in_use(draft)) {
        if (draft.structs.contains(name))
            add(name, draft.structs.at(name).fields);
    }
    for (const auto &[name, function] : draft.functions)
        add(name, function.arguments);
    return all;
}

} // namespace keywall::headers
