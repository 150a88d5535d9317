// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/detailed/rule.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/policy/detailed/expression.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy::detailed {
namespace {

const std::map<std::string_view, kw_rule_kind> kinds{
    {"callback", KW_RULE_CALLBACK}, {"hook", KW_RULE_HOOK},
    {"fixed", KW_RULE_FIXED},       {"in", KW_RULE_IN},
    {"out", KW_RULE_OUT},           {"cursor", KW_RULE_OUT},
    {"pointer", KW_RULE_OUT},       {"scratch", KW_RULE_SCRATCH},
    {"rows", KW_RULE_ROWS},         {"stream", KW_RULE_STREAM},
    {"path", KW_RULE_PATH},         {"descriptor", KW_RULE_DESCRIPTOR},
    {"written", KW_RULE_PATH},      {"ends", KW_RULE_ENDS},
    {"remember", KW_RULE_REMEMBER}};

const std::vector<std::string_view> modifiers{"when", "kept",  "from", "unchecked",
                                              "upto", "whole", "only", "without"};

bool is_modifier(std::string_view word)
{
    return std::ranges::count(modifiers, word) != 0;
}

void require(bool holds, const char *otherwise)
{
    if (!holds)
        throw Mistake{otherwise};
}

class Reader {
public:
    Reader(Tokens &tokens, const Scope &scope, Site site, Rule blank)
        : tokens_(tokens), scope_(scope), site_(site), rule_(std::move(blank))
    {
    }

    // NOLINTBEGIN(misc-no-recursion): a pointee can't be "pointer to" again.
    Rule read(std::string_view word)
    {
        rule_.kind = kinds.at(word);
        check_site(word);
        if (word == "pointer") {
            read_pointee();
            return rule_;
        }
        read_operands(word);
        std::set<std::string_view> seen;
        while (!tokens_.done()) {
            if (!is_word(tokens_.peek()))
                tokens_.refuse("the end of the rule");
            const std::string_view modifier = tokens_.next();
            if (!seen.insert(modifier).second)
                throw Mistake{quote(modifier) + " stands twice; keep only one"};
            read_modifier(modifier);
        }
        check_modifiers();
        return rule_;
    }

private:
    void read_pointee()
    {
        const int64_t offset = tokens_.take("at") ? tokens_.number("an offset") : 0;
        require(offset % pointer_size == 0 && offset < KW_MAX_DETAILED_SIZE,
                "the offset after \"at\" must be a multiple of 8 below 32768");
        tokens_.expect("to");
        rule_.constant = offset + pointer_size;
        const Rule blank{
            .place = static_cast<unsigned>(offset), .name = rule_.name, .position = rule_.position};
        // To the monitor, the pointee is a field of a struct that has no other.
        const Members none;
        Scope scope = scope_;
        if (site_ == Site::field)
            scope.members = &none;
        Rules pointee;
        if (const auto rule = read_rule(tokens_, scope, Site::pointee, blank)) {
            pointee.push_back(*rule);
            rule_.flags = rule->flags & KW_DETAIL_UNCHECKED;
            rule_.when = rule->when; // Otherwise the value need not even be a pointer.
        }
        rule_.flags |= KW_DETAIL_STRUCT;
        rule_.pointee = std::make_shared<Rules>(std::move(pointee));
    }
    // NOLINTEND(misc-no-recursion)

    [[nodiscard]] bool has(kw_detail_flag flag) const { return (rule_.flags & flag) != 0; }

    Terms size(Moment moment = Moment::before_call)
    {
        return read_expression(tokens_, scope_, moment);
    }

    void check_site(std::string_view word) const
    {
        const bool in_callback = scope_.members->is_callback;
        if (site_ == Site::result && in_callback)
            require(word == "callback", "a callback's result can have only a type or \"callback\"");
        else if (site_ == Site::result)
            require(word == "scratch" || word == "remember",
                    "a result can have only a type, \"scratch\" or \"remember\"");
        else
            require(word != "scratch" || (in_callback && site_ == Site::parameter),
                    "only a result or a callback's parameter can be scratch");
        require(word != "fixed" || site_ == Site::field, "only a field can be fixed");
        require(word != "cursor" || site_ != Site::parameter,
                "only a field, or what follows \"pointer to\", can be a cursor; use \"out\"");
        require(word != "pointer" || site_ != Site::pointee,
                "\"pointer to\" can stand only once; describe the rest as a struct");
    }

    void read_operands(std::string_view word)
    {
        if (word == "in" || word == "out") {
            read_target();
        } else if (word == "cursor" || word == "scratch") {
            rule_.flags |= word == "cursor" ? KW_DETAIL_CURSOR : 0;
            rule_.size = size();
        } else if (word == "remember") {
            rule_.size = size(Moment::after_call);
        } else if (word == "rows") {
            rule_.count = size();
            tokens_.expect("of");
            rule_.size = size();
        } else if (word == "written") {
            tokens_.expect("path");
            rule_.flags |= KW_DETAIL_WRITTEN;
        } else if (word == "callback" && site_ != Site::result && !tokens_.done() &&
                   tokens_.peek() != "when") {
            rule_.target = tokens_.word("a callback's name");
            const auto &known = scope_.declared->callbacks;
            if (!known.contains(rule_.target))
                throw unknown_name(scope_, rule_.target, "under \"callbacks\"",
                                   {known.begin(), known.end()}, "add it there");
        }
    }

    void read_target()
    {
        const std::string name(stands_alone(tokens_) ? tokens_.peek() : "");
        if (const auto width = width_of(name == "pointer" ? "u64" : name)) {
            tokens_.next();
            rule_.size = {{KW_TERM_CONSTANT, std::abs(*width)}};
        } else if (scope_.declared->structs.contains(name)) {
            rule_.target = tokens_.next();
            rule_.flags |= KW_DETAIL_STRUCT;
        } else {
            rule_.size = size();
        }
    }

    void read_modifier(std::string_view word)
    {
        if (word == "when") {
            rule_.when = size();
        } else if (word == "kept") {
            rule_.flags |= KW_DETAIL_KEPT;
            if (tokens_.take("by"))
                rule_.owner = size(Moment::after_call);
        } else if (word == "from" && has(KW_DETAIL_STRUCT)) {
            read_source();
        } else if (word == "from") {
            rule_.from = size();
        } else if (word == "upto") {
            rule_.upto = size(Moment::after_call);
        } else if (word == "unchecked" || word == "whole") {
            rule_.flags |= word == "whole" ? KW_DETAIL_WHOLE : KW_DETAIL_UNCHECKED;
        } else if (word == "only" || word == "without") {
            rule_.is_only = word == "only";
            read_listed_fields();
        } else {
            throw Mistake{fmt::format("{} can't follow the rule; {}", quote(word),
                                      suggestion(word, modifiers))};
        }
    }

    void read_source()
    {
        require(site_ == Site::parameter && rule_.kind == KW_RULE_OUT,
                "only a parameter's \"out STRUCT\" can come from another parameter");
        const std::string name = tokens_.word("a parameter's name");
        const auto &parameters = scope_.members->named;
        if (!parameters.contains(name))
            throw unknown_name(scope_, name, "a parameter here", keys_of(parameters), "add it");
        require(name != rule_.name, "a struct can't come from itself");
        rule_.source = parameters.at(name).place + 1;
    }

    void read_listed_fields()
    {
        require(has(KW_DETAIL_STRUCT), "\"only\" and \"without\" need a struct");
        require(rule_.listed.empty(), "use either \"only\" or \"without\"");
        const auto &fields = scope_.declared->structs.at(rule_.target).named;
        do {
            const std::string name = tokens_.word("a field's name");
            if (!fields.contains(name))
                throw unknown_name(scope_, name, "a field of " + quote(rule_.target),
                                   keys_of(fields), "add it there");
            rule_.listed.insert(name);
        } while (!tokens_.done() && !is_modifier(tokens_.peek()));
    }

    void check_modifiers() const
    {
        const bool is_written = rule_.kind == KW_RULE_OUT || rule_.kind == KW_RULE_ROWS;
        const bool is_memory = is_written || rule_.kind == KW_RULE_IN;
        require(!has(KW_DETAIL_KEPT) || is_memory || rule_.kind == KW_RULE_PATH,
                "only a buffer, a struct or a path can be kept");
        require(!has(KW_DETAIL_UNCHECKED) || is_memory,
                "only a buffer or a struct can be unchecked");
        require(!has(KW_DETAIL_UNCHECKED) || !has(KW_DETAIL_KEPT),
                "\"unchecked\" states that the library doesn't keep it; remove one of the two");
        require(rule_.from.empty() || is_written, "\"from\" needs a buffer that is written");
        if (rule_.upto.empty() && !has(KW_DETAIL_WHOLE))
            return;
        require(is_written && !has(KW_DETAIL_STRUCT),
                "\"upto\" and \"whole\" need a buffer that is written");
        require(has(KW_DETAIL_UNCHECKED), "\"upto\" and \"whole\" go only with \"unchecked\"");
        require(rule_.upto.empty() || !has(KW_DETAIL_WHOLE), "use either \"upto\" or \"whole\"");
    }

    Tokens &tokens_;
    const Scope &scope_;
    Site site_;
    Rule rule_;
};

} // namespace

// NOLINTNEXTLINE(misc-no-recursion): as above.
std::optional<Rule> read_rule(Tokens &tokens, const Scope &scope, Site site, const Rule &blank)
{
    const std::string word = tokens.word("a rule, or \"_\" for none,");
    if (kinds.contains(word))
        return Reader(tokens, scope, site, blank).read(word);
    if (word != "_" && !width_of(word)) {
        auto known = keys_of(kinds);
        known.insert(known.end(), {"u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "_"});
        throw Mistake{fmt::format("{} is not a rule; {}", quote(word), suggestion(word, known))};
    }
    if (word != "_")
        tokens.take("*");
    if (!tokens.done())
        tokens.refuse("the end of the rule");
    return std::nullopt;
}

} // namespace keywall::policy::detailed
