// SPDX-License-Identifier: Apache-2.0
// The small language in which a profile says what one pointer means.
#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/policy/profile.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy {
namespace {

class Words {
public:
    explicit Words(std::string_view text) : rest_(text) {}

    [[nodiscard]] bool done() const { return trim(rest_).empty(); }

    bool take(char mark)
    {
        rest_ = trim(rest_);
        const bool found = rest_.starts_with(mark);
        rest_.remove_prefix(found ? 1 : 0);
        return found;
    }

    // Empty if a name doesn't come next.
    std::string name()
    {
        rest_ = trim(rest_);
        size_t length = 0;
        for (const unsigned char c : rest_) {
            if (std::isalpha(c) == 0 && c != '_' &&
                (length == 0 || (std::isdigit(c) == 0 && c != '-')))
                break;
            length++;
        }
        std::string word(rest_.substr(0, length));
        rest_.remove_prefix(length);
        return word;
    }

    // Takes nothing unless a number that fits comes next.
    bool number(uint32_t &value)
    {
        rest_ = trim(rest_);
        const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
        if (error != std::errc())
            return false;
        rest_.remove_prefix(end - rest_.begin());
        return true;
    }

private:
    std::string_view rest_;
};

bool read_measure(Words &words, const std::string &name, Rule &rule)
{
    rule.scale = 1;
    if (words.take(')')) {
        rule.measure = KW_MEASURE_CALL;
        rule.measurer = name;
        return true;
    }
    if (name == "int")
        rule.measure = KW_MEASURE_INT;
    else if (name == "size")
        rule.measure = KW_MEASURE_SIZE;
    else if (name == "size-at")
        rule.measure = KW_MEASURE_SIZE_AT;
    else if (name == "prefix")
        rule.measure = KW_MEASURE_PREFIX;
    return rule.measure != KW_MEASURE_NONE && words.number(rule.operand) && words.take(')');
}

bool read_size(Words &words, Rule &rule)
{
    const std::string name = words.name();
    if (name.empty())
        return words.number(rule.constant);
    if (!words.take('(')) {
        rule.name = name;
        return rule.kind <= KW_RULE_OUT &&
               (words.done() ||
                (words.name() == "from" && words.number(rule.source) && rule.source != 0));
    }
    return read_measure(words, name, rule) && (!words.take('*') || words.number(rule.scale)) &&
           (!words.take('+') || words.number(rule.constant));
}

bool count_in_pointers(Rule &rule)
{
    return !__builtin_mul_overflow(rule.scale, sizeof(uint64_t), &rule.scale) &&
           !__builtin_mul_overflow(rule.constant, sizeof(uint64_t), &rule.constant);
}

kw_hook_role take_hook_role(Words &words)
{
    Words rest = words;
    const std::string name = rest.name();
    const kw_hook_role role = name == "alloc"     ? KW_HOOK_ALLOC
                              : name == "free"    ? KW_HOOK_FREE
                              : name == "context" ? KW_HOOK_CONTEXT
                                                  : KW_HOOK_PLAIN;
    if (role != KW_HOOK_PLAIN)
        words = rest;
    return role;
}

} // namespace

std::optional<Rule> parse_rule(const Field &field)
{
    // In the order of enum kw_rule_kind.
    const std::vector<std::string_view> kinds{"callback", "hook",    "fixed", "in",     "out",
                                              "string",   "strings", "own",   "scratch"};
    const auto text = field.text();
    if (!text)
        return std::nullopt;
    Words words(*text);
    const std::string word = words.name();
    const auto kind = std::find(kinds.begin(), kinds.end(), word);
    if (kind == kinds.end()) {
        field.error(fmt::format("{} is not a rule; {}", quote(*text), suggestion(word, kinds)));
        return std::nullopt;
    }

    Rule rule;
    rule.position = field.position();
    rule.kind = static_cast<kw_rule_kind>(KW_RULE_CALLBACK + (kind - kinds.begin()));
    if (rule.kind == KW_RULE_CALLBACK)
        rule.name = words.name();
    if (rule.kind == KW_RULE_HOOK)
        rule.scale = take_hook_role(words);
    if (rule.kind == KW_RULE_STRING && !words.done())
        words.number(rule.constant);
    const bool is_sized = rule.kind >= KW_RULE_IN && rule.kind != KW_RULE_STRING;
    const bool is_read = !is_sized || (read_size(words, rule) &&
                                       (rule.kind != KW_RULE_STRINGS || count_in_pointers(rule)));
    if (is_read && words.done())
        return rule;
    field.error(is_sized ? fmt::format("{} needs a size, as in \"{} 16\" or \"{} int(3) * 8 + 1\"",
                                       quote(*text), word, word)
                         : fmt::format("{} has words left over", quote(*text)));
    return std::nullopt;
}

} // namespace keywall::policy
