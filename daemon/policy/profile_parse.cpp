// SPDX-License-Identifier: Apache-2.0
// Version 1 of the profile language, and where each kind of rule may stand.
#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/policy/blind/compile.h"
#include "daemon/policy/detailed/compile.h"
#include "daemon/policy/detailed/parser.h"
#include "daemon/policy/profile.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy {
namespace {

constexpr unsigned pointer_size = 8;

enum class Site { argument, result, field, callback };

// Reads a key as a number.
std::optional<unsigned> number_key(const Field &field, unsigned least, unsigned most)
{
    const Node key{Node::Type::scalar, field.key_position(), field.key(), {}, {}};
    return Field(key, field.diagnostics()).number(least, most);
}

const char *misplacement(const Rule &rule, Site site)
{
    const bool is_handed_out = site == Site::result || site == Site::callback;
    if (rule.kind <= KW_RULE_HOOK && is_handed_out)
        return "a callback or a hook can be only a function's argument or a field";
    if (rule.kind == KW_RULE_HOOK && rule.scale != KW_HOOK_PLAIN && site != Site::field)
        return "only a field's hook can have a role; write just \"hook\"";
    if (rule.kind == KW_RULE_FIXED && site != Site::field)
        return "only a field can be fixed";
    if (rule.kind == KW_RULE_OWN && site != Site::result && site != Site::argument)
        return "only a function's result or its argument can be handed over";
    if (rule.kind == KW_RULE_SCRATCH && !is_handed_out)
        return "only a result or a callback's argument can be scratch";
    if ((rule.kind == KW_RULE_STRING || rule.kind == KW_RULE_STRINGS) && site == Site::argument)
        return "a library can read the program's strings; remove this rule";
    if (rule.measure == KW_MEASURE_CALL &&
        (rule.kind == KW_RULE_OWN
             ? site != Site::argument
             : site != Site::result || rule.kind == KW_RULE_OUT || rule.kind == KW_RULE_SCRATCH))
        return "a function can give only the size of a result that the program reads, or of an "
               "argument that it hands over";
    if (rule.measure == KW_MEASURE_PREFIX && rule.kind != KW_RULE_STRINGS)
        return "a prefix can count only strings";
    if (rule.source != 0 &&
        (site != Site::argument || rule.kind != KW_RULE_OUT || rule.source > KW_MAX_ARGUMENTS))
        return "only an argument's \"out STRUCT\" can come from another argument, from 1 to 14";
    if (rule.kind != KW_RULE_CALLBACK && !rule.name.empty() &&
        (site == Site::field || (is_handed_out && rule.kind == KW_RULE_OUT)))
        return "a struct can't stand here; give a size";
    return nullptr;
}

// "size" is the struct's, or 0 for arguments, which count from 1 in the file.
bool settle_operand(const Field &field, Rule &rule, unsigned size)
{
    if (rule.measure == KW_MEASURE_NONE || rule.measure >= KW_MEASURE_PREFIX)
        return true;
    const unsigned width = rule.measure == KW_MEASURE_INT ? 4 : pointer_size;
    const bool fits = size != 0 ? rule.operand <= size - width
                                : rule.operand >= 1 && rule.operand <= KW_MAX_ARGUMENTS;
    if (!fits)
        field.error(fmt::format("the size names {}, which is no {}", rule.operand,
                                size != 0 ? "offset in the struct" : "argument from 1 to 14"));
    else if (size == 0)
        rule.operand--;
    return fits;
}

std::vector<Rule> read_rules(const Field &map, Site site, unsigned size = 0)
{
    std::vector<Rule> rules;
    for (const Field &field : map.entries()) {
        if (site == Site::argument && field.key() == "callable")
            continue;
        const bool is_result = site == Site::argument && field.key() == "returns";
        std::optional<unsigned> place = KW_PLACE_RESULT;
        if (site == Site::field)
            place = number_key(field, 0, size - pointer_size);
        else if (!is_result && (place = number_key(field, 1, KW_MAX_ARGUMENTS)))
            --*place;
        auto rule = parse_rule(field);
        if (!place || !rule || !settle_operand(field, *rule, size))
            continue;
        rule->place = *place;
        if (site == Site::field && *place % pointer_size != 0)
            field.key_error("a pointer's offset is a multiple of 8");
        else if (const char *why = misplacement(*rule, is_result ? Site::result : site))
            field.error(why);
        else
            rules.push_back(*rule);
    }
    return rules;
}

uint16_t read_state(const Field &field, unsigned size)
{
    if (field.node().text == "none")
        return KW_STATE_NONE;
    const uint16_t offset = field.number(0, size - pointer_size).value_or(0);
    if (offset % pointer_size != 0)
        field.error("a pointer's offset is a multiple of 8");
    return offset;
}

bool has_whole_allocator_or_none(const std::vector<Rule> &fields)
{
    const auto count = [&](kw_hook_role role) {
        return std::ranges::count_if(fields, [&](const Rule &rule) {
            return rule.kind == KW_RULE_HOOK && rule.scale == role;
        });
    };
    const auto allocs = count(KW_HOOK_ALLOC);
    return allocs <= 1 && count(KW_HOOK_FREE) == allocs && count(KW_HOOK_CONTEXT) == allocs;
}

Struct read_struct(const Field &field)
{
    Struct result;
    std::optional<Field> fields;
    std::optional<Field> state;
    field.read_keys({
        {"size",
         [&](const Field &size) {
             result.size = size.number(pointer_size, KW_MAX_STRUCT_SIZE).value_or(0);
         }},
        {"fields", [&](const Field &value) { fields = value; }},
        {"state", [&](const Field &value) { state = value; }},
    });
    if (!field.has("size") || !fields)
        field.key_error("a struct needs \"size\" and \"fields\"");
    else if (result.size != 0)
        result.fields = read_rules(*fields, Site::field, result.size);
    if (!has_whole_allocator_or_none(result.fields))
        field.key_error(
            "a struct has one each of \"hook alloc\", \"hook free\" and \"hook context\", or none");
    if (state && result.size != 0)
        result.state = read_state(*state, result.size);
    return result;
}

Function &function_named(Profile &profile, const std::string &name, Position position)
{
    return profile.functions.try_emplace(name, Function{position}).first->second;
}

void read_function(const Field &field, Profile &profile)
{
    Function &function = function_named(profile, field.key(), field.key_position());
    function.rules = read_rules(field, Site::argument);
    if (std::count_if(function.rules.begin(), function.rules.end(),
                      [](const Rule &rule) { return rule.measure == KW_MEASURE_CALL; }) > 1)
        field.key_error("only one of its sizes can come from a function");
    if (!field.has("callable"))
        return;
    for (const Field &entry : field.entries()) {
        if (entry.key() == "callable")
            function.is_callable = entry.boolean().value_or(true);
    }
}

void read_names(const Field &list, Profile &profile, bool Function::*mark)
{
    for (const Field &item : list.items()) {
        if (const auto name = item.text()) {
            Function &function = function_named(profile, *name, item.position());
            if (mark)
                function.*mark = true;
        }
    }
}

template <typename Map>
void check_name(const Rule &rule, const Map &known, const char *what, Diagnostics &diagnostics)
{
    if (known.contains(rule.name) || diagnostics.full())
        return;
    std::vector<std::string_view> names;
    if (diagnostics.count() < max_searches) {
        names.reserve(known.size());
        for (const auto &entry : known)
            names.push_back(entry.first);
    }
    const auto close = nearest(rule.name, names);
    diagnostics.error(rule.position,
                      fmt::format("{} is not under \"{}\"; {}", quote(rule.name), what,
                                  close ? "did you mean " + quote(*close) + "?" : "add it there"));
}

// Returns how many buffers and hooks the rules describe, those in their structs included.
size_t check_names(const Profile &profile, const std::vector<Rule> &rules, Diagnostics &diagnostics)
{
    const auto is_buffer = [](const Rule &rule) {
        return rule.kind == KW_RULE_IN || rule.kind == KW_RULE_OUT || rule.kind == KW_RULE_HOOK;
    };
    size_t buffers = std::count_if(rules.begin(), rules.end(), is_buffer);
    for (const Rule &rule : rules) {
        if (rule.name.empty())
            continue;
        if (rule.kind == KW_RULE_CALLBACK)
            check_name(rule, profile.callbacks, "callbacks", diagnostics);
        else if (const auto found = profile.structs.find(rule.name); found != profile.structs.end())
            buffers +=
                std::count_if(found->second.fields.begin(), found->second.fields.end(), is_buffer);
        else
            check_name(rule, profile.structs, "structs", diagnostics);
    }
    return buffers;
}

void check_references(const Profile &profile, Diagnostics &diagnostics)
{
    for (const auto &[name, described] : profile.structs)
        check_names(profile, described.fields, diagnostics);
    for (const auto &[name, rules] : profile.callbacks)
        check_names(profile, rules, diagnostics);
    for (const auto &[name, function] : profile.functions) {
        if (check_names(profile, function.rules, diagnostics) > KW_MAX_BUFFERS)
            diagnostics.error(function.position,
                              fmt::format("{} has more than the limit of {} buffers and hooks",
                                          quote(name), KW_MAX_BUFFERS));
    }
}

std::function<void(const Field &)> each_entry(std::function<void(const Field &)> read)
{
    return [read = std::move(read)](const Field &map) {
        for (const Field &entry : map.entries())
            read(entry);
    };
}

// "keys" has any others that the map may hold.
void read_version_1(const Field &map, Profile &profile, std::vector<Key> keys)
{
    keys.insert(
        keys.end(),
        {
            {"entries", [&](const Field &field) { read_names(field, profile, nullptr); }},
            {"allocators",
             [&](const Field &field) { read_names(field, profile, &Function::is_allocator); }},
            {"optional",
             [&](const Field &field) { read_names(field, profile, &Function::is_optional); }},
            {"structs", each_entry([&](const Field &field) {
                 profile.structs[field.key()] = read_struct(field);
             })},
            {"callbacks", each_entry([&](const Field &field) {
                 profile.callbacks[field.key()] = read_rules(field, Site::callback);
             })},
            {"functions", each_entry([&](const Field &field) { read_function(field, profile); })},
        });
    map.read_keys(keys);
    check_references(profile, map.diagnostics());
}

bool is_version_2(const Node &root)
{
    return std::ranges::any_of(root.entries, [](const Entry &entry) {
        return entry.key == "version" && entry.value->text == "2";
    });
}

} // namespace

Profile parse_profile(std::string_view bytes, Diagnostics &diagnostics)
{
    Profile profile;
    const NodePointer tree = parse_tree(bytes, diagnostics);
    if (!tree)
        return profile;
    const Field root(*tree, diagnostics);
    if (!root.has("version")) {
        root.error("the version is missing; start the file with \"version: 1\" or \"version: 2\"");
        return profile;
    }
    const Key version{"version", [](const Field &field) {
                          (void)field.choice({{"1", 1}, {"2", 2}});
                      }};
    if (!is_version_2(*tree)) {
        read_version_1(root, profile, {version});
        return profile;
    }
    const Key protect{"protect", [&](const Field &field) { read_version_1(field, profile, {}); }};
    std::optional<Field> section;
    const Key lent{"lent", [&](const Field &field) { section = field; }};
    profile.serves_protect = root.has("protect");
    profile.detailed =
        std::make_shared<detailed::Profile>(detailed::parse(root, {version, protect, lent}));
    detailed::check_nesting(*profile.detailed, diagnostics);
    if (section) {
        profile.blind =
            std::make_shared<detailed::Profile>(detailed::parse_lent(*section, *profile.detailed));
        blind::check(*profile.blind, diagnostics);
    }
    return profile;
}

} // namespace keywall::policy
