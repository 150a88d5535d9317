// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/blind/rule.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/policy/detailed/expression.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy::blind {
namespace {

using detailed::Mistake;
using detailed::Moment;
using detailed::pointer_size;
using detailed::Rule;
using detailed::Site;

// Where a rule can stand.
enum Place : unsigned {
    parameter = 1,
    result = 2,
    field = 4,   // Or after "pointer to".
    handed = 8,  // A callback's parameter.
    answer = 16, // A callback's result.
    anywhere = 31,
};

struct Word {
    kw_rule_kind kind;
    unsigned places;
    std::vector<std::string_view> modifiers{}; // Beside "when" and "expect".
};

const Word number{KW_RULE_NUMBER, anywhere, {"fixed", "blank", "fails"}};

const std::map<std::string_view, Word> words{
    {"_", {KW_RULE_RAW, anywhere, {"fails"}}},
    {"u8", number},
    {"u16", number},
    {"u32", number},
    {"u64", number},
    {"i8", number},
    {"i16", number},
    {"i32", number},
    {"i64", number},
    {"f32", {KW_RULE_FLOAT, parameter | handed}},
    {"f64", {KW_RULE_FLOAT, parameter | handed}},
    {"bytes", {KW_RULE_NUMBER, field | result, {"fixed", "blank"}}},
    {"private", {KW_RULE_FIXED, field}},
    {"void", {KW_RULE_VOID, result | answer, {"fails"}}},
    {"zero", {KW_RULE_NULL, parameter | field}},
    {"hook", {KW_RULE_HOOK, parameter | field}},
    {"handle", {KW_RULE_HANDLE, parameter | result | handed, {"ends", "fills"}}},
    {"context", {KW_RULE_CONTEXT, parameter | handed}},
    {"held", {KW_RULE_HELD, field}},
    {"callback", {KW_RULE_CALLBACK, parameter | field}},
    {"same", {KW_RULE_SAME, handed | result}},
    {"string", {KW_RULE_STRING, parameter | result | field | handed, {"nullable"}}},
    {"strings", {KW_RULE_STRINGS, handed, {"nullable"}}},
    {"in",
     {KW_RULE_IN,
      parameter | result | field | handed,
      {"nullable", "cursor", "from", "list", "times", "only", "without"}}},
    {"out",
     {KW_RULE_OUT,
      parameter | field | handed,
      {"blank", "cursor", "from", "upto", "anew", "ends", "only", "without"}}},
    {"pointer", {KW_RULE_OUT, parameter}},
    {"own", {KW_RULE_OWN, result | field | handed, {"blank"}}},
    {"new", {KW_RULE_NEW, result | field}},
    {"room", {KW_RULE_ROOM, result}},
    {"clears", {KW_RULE_CLEARS, parameter}},
    {"frees", {KW_RULE_FREES, parameter | field}},
    {"stream", {KW_RULE_STREAM, parameter}},
    {"descriptor", {KW_RULE_DESCRIPTOR, parameter}},
    {"path", {KW_RULE_PATH, parameter, {"written"}}},
};

const std::map<std::string_view, kw_detail_flag> flags{
    {"fixed", KW_DETAIL_FIXED},       {"blank", KW_DETAIL_BLANK},    {"ends", KW_DETAIL_ENDS},
    {"nullable", KW_DETAIL_NULLABLE}, {"cursor", KW_DETAIL_CURSOR},  {"list", KW_DETAIL_LIST},
    {"anew", KW_DETAIL_ANEW},         {"written", KW_DETAIL_WRITTEN}};

void require(bool holds, const char *otherwise)
{
    if (!holds)
        throw Mistake{otherwise};
}

class Reader {
public:
    Reader(detailed::Tokens &tokens, const detailed::Scope &scope, Site site, Rule blank)
        : tokens_(tokens), scope_(scope), site_(site), rule_(std::move(blank))
    {
    }

    // NOLINTNEXTLINE(misc-no-recursion): a pointee can't be "pointer to" again.
    Rule read()
    {
        const std::string name = tokens_.word("a rule");
        const auto word = words.find(name);
        if (word == words.end())
            throw Mistake{fmt::format("{} is not a rule under \"lent\"; {}", quote(name),
                                      suggestion(name, detailed::keys_of(words)))};
        if ((word->second.places & place()) == 0)
            throw Mistake{fmt::format("{} can't stand here; see keywall-profile(5)", quote(name))};
        rule_.kind = word->second.kind;
        if (name == "pointer") {
            tokens_.expect("to");
            point_to(Reader(tokens_, scope_, Site::pointee, pointee()).read());
            return rule_;
        }
        read_operands(name);
        std::vector<std::string_view> allowed = word->second.modifiers;
        allowed.insert(allowed.end(), {"when", "expect"});
        while (!tokens_.done()) {
            const std::string modifier = tokens_.word("the end of the rule");
            if (std::erase(allowed, modifier) == 0)
                throw Mistake{fmt::format("{} can't follow {} here; {}", quote(modifier),
                                          quote(name), suggestion(modifier, allowed))};
            read_modifier(modifier, allowed);
        }
        check();
        return rule_;
    }

private:
    [[nodiscard]] Place place() const
    {
        if (site_ == Site::field || site_ == Site::pointee)
            return field;
        if (scope_.members->is_callback)
            return site_ == Site::result ? answer : handed;
        return site_ == Site::result ? result : parameter;
    }

    [[nodiscard]] bool has(uint32_t flag) const { return (rule_.flags & flag) != 0; }
    [[nodiscard]] Rule pointee() const { return {.name = rule_.name, .position = rule_.position}; }

    Terms size(Moment moment) { return read_expression(tokens_, scope_, moment); }

    void point_to(Rule target)
    {
        rule_.constant = target.kind == KW_RULE_NUMBER ? target.constant : pointer_size;
        rule_.flags |= KW_DETAIL_STRUCT;
        rule_.pointee = std::make_shared<detailed::Rules>(1, std::move(target));
    }

    void read_operands(const std::string &name)
    {
        if (const auto width = detailed::width_of(name)) {
            rule_.constant = std::abs(*width);
            rule_.flags |= *width < 0 ? KW_DETAIL_SIGNED : 0;
        } else if (rule_.kind == KW_RULE_FLOAT) {
            require(rule_.place < 8, "a call can have at most 8 floating-point parameters");
            rule_.constant = name == "f32" ? 4 : 8;
        } else if (name == "bytes" || name == "private" ||
                   (name == "strings" && tokens_.at_number())) {
            const int64_t count = tokens_.number("how many");
            require(count >= 1 && count <= KW_MAX_DETAILED_SIZE,
                    "the number must be from 1 to 32768");
            rule_.constant = count;
        } else if (name == "context" && tokens_.take("2")) {
            rule_.constant = 1;
        } else if (name == "callback") {
            rule_.target = tokens_.word("a callback's name");
            const auto &known = scope_.declared->callbacks;
            if (!known.contains(rule_.target))
                throw unknown_name(scope_, rule_.target, "under \"callbacks\"",
                                   {known.begin(), known.end()}, "add it there");
        } else if (name == "in" || name == "out" || name == "own") {
            read_target();
        } else if (name == "new" || name == "room" || name == "clears") {
            rule_.size = size(Moment::before_call);
        }
    }

    void read_target()
    {
        const std::string name(stands_alone(tokens_) ? tokens_.peek() : "");
        if (const auto width = detailed::width_of(name); width && place() != handed) {
            tokens_.next();
            Rule target = pointee();
            target.kind = KW_RULE_NUMBER;
            target.constant = std::abs(*width);
            point_to(std::move(target));
        } else if (scope_.declared->structs.contains(name)) {
            rule_.target = tokens_.next();
            rule_.flags |= KW_DETAIL_STRUCT;
        } else {
            rule_.size = size(Moment::before_call);
        }
    }

    void read_modifier(const std::string &word, const std::vector<std::string_view> &others)
    {
        if (const auto flag = flags.find(word); flag != flags.end())
            rule_.flags |= flag->second;
        else if (word == "when")
            rule_.when = size(Moment::before_call);
        else if (word == "expect")
            rule_.owner = size(Moment::after_call);
        else if (word == "fails" || word == "times")
            rule_.count = size(Moment::before_call);
        else if (word == "fills")
            rule_.size = size(Moment::before_call);
        else if (word == "upto")
            rule_.upto = size(Moment::after_call);
        else if (word == "from" && has(KW_DETAIL_STRUCT))
            read_source();
        else if (word == "from")
            rule_.from = size(Moment::before_call);
        else
            read_listed_fields(word, others);
    }

    void read_source()
    {
        const std::string name = tokens_.word("a parameter's name");
        const auto &parameters = scope_.members->named;
        require(place() == parameter && rule_.kind == KW_RULE_OUT,
                "only a parameter's \"out STRUCT\" can come from another parameter");
        if (!parameters.contains(name))
            throw unknown_name(scope_, name, "a parameter here", detailed::keys_of(parameters),
                               "add it");
        rule_.source = parameters.at(name).place + 1;
    }

    void read_listed_fields(const std::string &word, const std::vector<std::string_view> &others)
    {
        require(!rule_.target.empty() && rule_.listed.empty(),
                "one of \"only\" and \"without\" can follow a struct");
        rule_.is_only = word == "only";
        const auto &fields = scope_.declared->structs.at(rule_.target).named;
        do {
            const std::string name = tokens_.word("a field's name");
            if (!fields.contains(name))
                throw unknown_name(scope_, name, "a field of " + quote(rule_.target),
                                   detailed::keys_of(fields), "add it there");
            rule_.listed.insert(name);
        } while (!tokens_.done() && std::ranges::count(others, tokens_.peek()) == 0);
    }

    void check() const
    {
        const bool is_struct = has(KW_DETAIL_STRUCT);
        const bool is_number = rule_.kind == KW_RULE_NUMBER;
        require(is_struct || (!has(KW_DETAIL_ANEW | KW_DETAIL_LIST) &&
                              (rule_.kind != KW_RULE_IN || rule_.count.empty()) &&
                              (rule_.kind != KW_RULE_OUT || !has(KW_DETAIL_ENDS))),
                "\"anew\", \"ends\", \"list\" and \"times\" need a struct");
        require(!is_struct || (!has(KW_DETAIL_CURSOR) && rule_.upto.empty()),
                "\"cursor\" and \"upto\" need a buffer");
        require(!has(KW_DETAIL_CURSOR) || place() == field,
                "only a field, or what follows \"pointer to\", can be a cursor");
        require(!is_number || place() == field || rule_.constant <= 2 * pointer_size,
                "a result has at most 16 bytes");
        require(!is_number || !has(KW_DETAIL_FIXED | KW_DETAIL_BLANK) || place() == field,
                "only a field can be fixed or blank");
        require(rule_.kind == KW_RULE_IN || rule_.count.empty() || place() == result,
                "only a function's result has \"fails\"");
        require(place() != handed || rule_.kind != KW_RULE_OUT || !is_struct,
                "a callback can write only a buffer; give its size");
        require(rule_.kind != KW_RULE_HANDLE || place() == parameter ||
                    (!has(KW_DETAIL_ENDS) && rule_.size.empty()),
                "only a function's parameter has \"ends\" or \"fills\"");
    }

    detailed::Tokens &tokens_;
    const detailed::Scope &scope_;
    Site site_;
    Rule rule_;
};

unsigned width_of(const Rule &rule)
{
    return rule.kind == KW_RULE_NUMBER || rule.kind == KW_RULE_FIXED ? rule.constant : pointer_size;
}

} // namespace

std::optional<Rule> read_rule(detailed::Tokens &tokens, const detailed::Scope &scope, Site site,
                              const Rule &blank)
{
    return Reader(tokens, scope, site, blank).read();
}

void check_layout(const detailed::Struct &layout)
{
    std::vector<const Rule *> fields;
    for (const Rule &rule : layout.fields)
        fields.push_back(&rule);
    std::ranges::stable_sort(fields, {}, &Rule::place);
    unsigned end = 0;
    unsigned widest = 1;
    const auto check_gap = [&](unsigned next, unsigned alignment) {
        if (next > end && (next - end >= alignment || next % alignment != 0))
            throw Mistake{
                fmt::format("bytes {} to {} are in no field; add one, which may be \"private {}\"",
                            end, next - 1, next - end)};
    };
    const Rule *before = nullptr;
    for (const Rule *rule : fields) {
        const unsigned width = width_of(*rule);
        const unsigned basis = rule->kind == KW_RULE_FIXED ? rule->place | pointer_size : width;
        const unsigned alignment = std::min(basis & -basis, pointer_size);
        // A number over a pointer would let the library choose that.
        if (rule->place < end && (rule->when.empty() || before->when.empty()))
            throw Mistake{fmt::format("{} overlaps {}; give each a \"when\"", quote(rule->name),
                                      quote(before->name))};
        if (rule->place + width > layout.size)
            throw Mistake{fmt::format("{} runs past the struct's size of {}", quote(rule->name),
                                      layout.size)};
        check_gap(rule->place, alignment);
        widest = std::max(widest, alignment);
        before = rule->place + width > end ? rule : before;
        end = std::max(end, rule->place + width);
    }
    check_gap(layout.size, widest);
}

} // namespace keywall::policy::blind
