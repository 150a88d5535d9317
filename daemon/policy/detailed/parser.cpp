// SPDX-License-Identifier: Apache-2.0
// A size may name what stands later in the file, so all is declared before any rule is read.
#include "daemon/policy/detailed/parser.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/policy/blind/rule.h"
#include "daemon/policy/detailed/expression.h"
#include "daemon/policy/detailed/rule.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy::detailed {
namespace {

// In all sizes together. A grant has room for no more.
constexpr size_t max_terms = KW_GRANT_MAX_SIZE / sizeof(kw_term);

// One rule, not yet read.
struct Written {
    Field field;
    Tokens tokens;
    unsigned place;
    Site site;
};

// A generated file may have "{}" where there is nothing to say.
std::vector<Field> entries_of(const std::optional<Field> &map)
{
    if (!map || (map->node().type == Node::Type::map && map->node().entries.empty()))
        return {};
    return map->entries();
}

std::vector<Located<std::string>> read_texts(const Field &list)
{
    std::vector<Located<std::string>> texts;
    for (const Field &item : list.items(true)) {
        if (const auto text = item.text())
            texts.push_back({*text, item.position()});
    }
    return texts;
}

bool check_word(const Field &field, std::string_view name)
{
    if (!is_word(name))
        field.diagnostics().error(field.key_position(),
                                  quote(name) + " can't be a name; use letters, digits, \"_\" and "
                                                "\".\", starting with a letter or \"_\"");
    return is_word(name);
}

// Those of a key such as "a, b". None may be in "taken", to which they are added.
std::vector<Located<std::string>> read_names(const Field &field, std::set<std::string> &taken)
{
    std::vector<Located<std::string>> names;
    for (const std::string_view part : split(field.key(), ",")) {
        const std::string name(trim(part));
        if (name.empty())
            field.key_error("a name is missing beside a comma");
        else if (!taken.insert(name).second)
            field.diagnostics().error(field.key_position(),
                                      quote(name) + " is described twice; keep only one");
        else
            names.push_back({name, field.key_position()});
    }
    return names;
}

void check_field_place(const Members &members, unsigned offset, unsigned width)
{
    if (offset % width != 0)
        throw Mistake{fmt::format("the offset {} is not a multiple of {}", offset, width)};
    if (offset + width > members.struct_size)
        throw Mistake{fmt::format("{} bytes at offset {} run past the struct's size of {}", width,
                                  offset, members.struct_size)};
}

// NOLINTNEXTLINE(misc-no-recursion): a pointee has none of its own.
size_t count_terms(const Rule &rule)
{
    size_t count = rule.pointee && !rule.pointee->empty() ? count_terms(rule.pointee->front()) : 0;
    for (const Terms *terms : rule.expressions())
        count += terms->size();
    return count;
}

void read_lends(const Field &list, Rules &lent)
{
    constexpr unsigned exit = 3;
    for (const Field &item : list.items(true)) {
        const auto value =
            item.choice({{"stdin", 0}, {"stdout", 1}, {"stderr", 2}, {"exit", exit}});
        if (value)
            lent.push_back({.kind = *value == exit ? KW_RULE_EXIT : KW_RULE_STREAM,
                            .constant = *value == exit ? 0 : *value,
                            .name = item.node().text});
    }
}

void read_paths(const Field &list, uint32_t flags, Rules &lent)
{
    for (const Field &item : list.items(true)) {
        const auto text = item.text();
        if (!text)
            continue;
        if (flags == KW_DETAIL_SUFFIX && text->find('/') != std::string::npos)
            item.error(quote(*text) + " holds a \"/\"; a suffix only lengthens a file's name");
        else if (flags != KW_DETAIL_SUFFIX &&
                 (!(text->starts_with('/') || text->starts_with("~/")) ||
                  (*text + "/").find("/../") != std::string::npos))
            item.error(quote(*text) + " must start with \"/\" or \"~/\", and have no \"..\"");
        else
            lent.push_back({.kind = KW_RULE_PATH, .flags = flags, .name = *text});
    }
}

class Parser {
public:
    explicit Parser(Diagnostics &diagnostics) : diagnostics_(diagnostics) {}

    Profile parse(const Field &root, std::vector<Key> keys)
    {
        Rules &lent = profile_.lent;
        keys.insert(
            keys.end(),
            {{"fits", [&](const Field &field) { profile_.fits = read_texts(field); }},
             {"entries", [&](const Field &field) { profile_.entries = read_texts(field); }},
             {"optional", [&](const Field &field) { profile_.optional = read_texts(field); }},
             {"lends", [&](const Field &field) { read_lends(field, lent); }},
             {"reads-files", [&](const Field &field) { read_paths(field, 0, lent); }},
             {"writes-files",
              [&](const Field &field) { read_paths(field, KW_DETAIL_WRITTEN, lent); }},
             {"path-suffixes",
              [&](const Field &field) { read_paths(field, KW_DETAIL_SUFFIX, lent); }}});
        return read_sections(root, std::move(keys));
    }

    Profile parse_lent(const Field &section)
    {
        declared_.is_lent = true;
        return read_sections(section, {});
    }

private:
    Profile read_sections(const Field &root, std::vector<Key> keys)
    {
        std::optional<Field> structs;
        std::optional<Field> callbacks;
        std::optional<Field> functions;
        keys.insert(keys.end(), {{"structs", [&](const Field &field) { structs = field; }},
                                 {"callbacks", [&](const Field &field) { callbacks = field; }},
                                 {"functions", [&](const Field &field) { functions = field; }}});
        root.read_keys(keys);

        const std::vector<Field> described = entries_of(structs);
        for (const Field &field : described) {
            if (check_word(field, field.key()))
                declared_.structs.try_emplace(field.key());
        }
        for (const Field &field : described) {
            if (declared_.structs.contains(field.key()))
                declare_struct(field);
        }
        for (const Field &field : entries_of(callbacks))
            declare_callback(field);
        std::set<std::string> taken;
        for (const Field &field : entries_of(functions))
            declare_function(field, taken);
        for (const auto &read : readers_)
            read();
        return std::move(profile_);
    }

    // Returns false after it has reported a mistake at the field.
    template <typename Step> static bool attempt(const Field &field, const Step &step)
    {
        try {
            step();
            return true;
        } catch (const Mistake &mistake) {
            field.error(mistake.message);
            return false;
        }
    }

    [[nodiscard]] Scope scope_of(const Members &members) const
    {
        return {&declared_, &members, diagnostics_.count() < max_searches};
    }

    // A field has its offset before its first rule, and so needs no "place".
    Member declare(const Field &entry, const Members &members, Site site, unsigned place,
                   std::vector<Written> &written) const
    {
        Member member{place};
        bool needs_offset = site == Site::field;
        for (const Field &item : entry.items()) {
            if (!item.text())
                break;
            Tokens tokens(item.node().text);
            const auto read_offset = [&] {
                const int64_t offset = tokens.number("the field's offset");
                if (offset >= members.struct_size)
                    throw Mistake{fmt::format("the offset {} is past the struct's size of {}",
                                              offset, members.struct_size)};
                member.place = offset;
            };
            if (std::exchange(needs_offset, false) && !attempt(item, read_offset))
                break;
            add_to_shape(member.shape, tokens, declared_);
            written.push_back({item, tokens, member.place, site});
        }
        return member;
    }

    std::vector<Written> declare_parameters(const Field &map, Members &members) const
    {
        std::vector<Written> written;
        unsigned floats = 0;
        if (declared_.is_lent && !map.has("returns"))
            map.key_error("under \"lent\" a prototype lists every parameter, and has \"returns\", "
                          "even if that is \"void\"");
        for (const Field &entry : entries_of(map)) {
            const unsigned place = members.named.size();
            const std::string &text = entry.node().text;
            if (entry.key() != "returns" && declared_.is_lent && (text == "f32" || text == "f64"))
                declare(entry, members, Site::parameter, floats++, written);
            else if (entry.key() == "returns")
                members.result =
                    declare(entry, members, Site::result, KW_PLACE_RESULT, written).shape.width;
            else if (place == KW_MAX_ARGUMENTS)
                entry.key_error(fmt::format("more than the limit of {} parameters", place));
            else if (check_word(entry, entry.key()))
                members.named[entry.key()] =
                    declare(entry, members, Site::parameter, place, written);
        }
        return written;
    }

    Rules read_rules(const std::vector<Written> &written, const Members &members)
    {
        Rules rules;
        for (const Written &one : written) {
            if (diagnostics_.full() || terms_ > max_terms)
                break;
            attempt(one.field, [&] {
                Tokens tokens = one.tokens;
                const Rule blank{
                    .place = one.place, .name = one.field.key(), .position = one.field.position()};
                auto rule = declared_.is_lent
                                ? blind::read_rule(tokens, scope_of(members), one.site, blank)
                                : read_rule(tokens, scope_of(members), one.site, blank);
                if (!rule)
                    return;
                if (one.site == Site::field && !declared_.is_lent)
                    check_field_place(members, one.place,
                                      rule->kind == KW_RULE_DESCRIPTOR ? 4 : pointer_size);
                terms_ += count_terms(*rule);
                if (terms_ > max_terms)
                    throw Mistake{fmt::format(
                        "the file's sizes take more than the limit of {} steps", max_terms)};
                rules.push_back(std::move(*rule));
            });
        }
        return rules;
    }

    void declare_function(const Field &field, std::set<std::string> &taken)
    {
        Members members;
        const std::vector<Written> written = declare_parameters(field, members);
        const size_t index = profile_.functions.size();
        profile_.functions.push_back({read_names(field, taken), {}});
        for (const auto &name : profile_.functions.back().names)
            declared_.results[name.value] = members.result;
        readers_.emplace_back(
            [=, this] { profile_.functions[index].rules = read_rules(written, members); });
    }

    void declare_callback(const Field &field)
    {
        Members members;
        members.is_callback = true;
        const std::vector<Written> written = declare_parameters(field, members);
        const auto names = read_names(field, declared_.callbacks);
        readers_.emplace_back([=, this] {
            const auto rules = std::make_shared<const Rules>(read_rules(written, members));
            for (const auto &name : names) {
                check_word(field, name.value);
                profile_.callbacks[name.value] = rules;
            }
        });
    }

    void declare_struct(const Field &field)
    {
        Struct &result = profile_.structs[field.key()];
        std::optional<Field> fields;
        std::optional<Field> state;
        std::optional<Field> last;
        std::vector<Key> keys{
            {"size",
             [&](const Field &value) {
                 result.size = value.number(1, KW_MAX_DETAILED_SIZE).value_or(0);
             }},
            {"fields", [&](const Field &value) { fields = value; }},
            {"cleanup",
             [&](const Field &value) {
                 result.cleanup = {value.text().value_or(""), value.position()};
             }},
        };
        if (declared_.is_lent) {
            keys.push_back({"last", [&](const Field &value) { last = value; }});
        } else {
            keys.push_back({"state", [&](const Field &value) { state = value; }});
            keys.push_back({"unchecked", [&](const Field &value) {
                                result.is_unchecked = value.boolean().value_or(false);
                            }});
        }
        field.read_keys(keys);
        if (!field.has("size"))
            field.key_error("a struct needs \"size\"");

        Members &members = declared_.structs.at(field.key());
        // A wrong size has had its error, and shouldn't cause one for each field.
        members.struct_size = result.size != 0 ? result.size : KW_MAX_DETAILED_SIZE;
        std::vector<Written> written;
        for (const Field &entry : entries_of(fields)) {
            if (check_word(entry, entry.key()))
                members.named[entry.key()] = declare(entry, members, Site::field, 0, written);
        }
        if (state && state->text())
            attempt(*state, [&] { result.state = state_of(state->node().text, members); });
        readers_.emplace_back([this, written, field, last, &members, &result] {
            const size_t errors = diagnostics_.count();
            result.fields = read_rules(written, members);
            if (last && last->text())
                attempt(*last, [&] { result.last = read_whole(last->node().text, members); });
            if (declared_.is_lent && diagnostics_.count() == errors)
                attempt(field, [&] { blind::check_layout(result); });
        });
    }

    [[nodiscard]] Terms read_whole(const std::string &text, const Members &members) const
    {
        Tokens tokens(text);
        Terms terms = read_expression(tokens, scope_of(members), Moment::before_call);
        if (!tokens.done())
            tokens.refuse("the end of the condition");
        return terms;
    }

    [[nodiscard]] uint16_t state_of(const std::string &name, const Members &members) const
    {
        if (name == "none" || name == "unknown")
            return name == "none" ? KW_STATE_NONE : KW_STATE_UNKNOWN;
        if (!members.named.contains(name))
            throw unknown_name(scope_of(members), name, "a field here", keys_of(members.named),
                               "name one, or use \"none\" or \"unknown\"");
        const auto &[offset, shape] = members.named.at(name);
        if (std::abs(shape.width) != pointer_size)
            throw Mistake{quote(name) + " is too narrow for a pointer; name one that is null "
                                        "unless the library has the struct in use"};
        check_field_place(members, offset, pointer_size);
        return offset;
    }

    Diagnostics &diagnostics_;
    Profile profile_;
    Declarations declared_;
    size_t terms_ = 0;
    std::vector<std::function<void()>> readers_; // For when all is declared.
};

} // namespace

Profile parse(const Field &root, std::vector<Key> keys)
{
    return Parser(root.diagnostics()).parse(root, std::move(keys));
}

Profile parse_lent(const Field &section, const Profile &rest)
{
    Profile profile = Parser(section.diagnostics()).parse_lent(section);
    profile.optional = rest.optional;
    profile.has_own_optional = false;
    return profile;
}

} // namespace keywall::policy::detailed
