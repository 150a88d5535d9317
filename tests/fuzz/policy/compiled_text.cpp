// SPDX-License-Identifier: Apache-2.0
#include "tests/fuzz/policy/compiled_text.h"

#include <array>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "sdk/abi/profile.h"

namespace keywall::policy {
namespace {

template <typename Record> Record record_at(const std::string &profile, size_t offset)
{
    Record record{};
    profile.copy(reinterpret_cast<char *>(&record), sizeof record, offset);
    return record;
}

kw_rule rule_at(const std::string &profile, size_t index)
{
    const size_t functions = record_at<kw_profile>(profile, 0).function_count;
    return record_at<kw_rule>(profile, sizeof(kw_profile) + functions * sizeof(kw_function) +
                                           index * sizeof(kw_rule));
}

// Gives "apply" each term with its operands.
template <typename Value, typename Apply>
Value fold(const std::string &profile, size_t offset, const Apply &apply)
{
    std::vector<Value> stack;
    for (kw_term term; (term = record_at<kw_term>(profile, offset)).kind != KW_TERM_END;
         offset += sizeof term) {
        const size_t count = term.kind == KW_TERM_CHOOSE ? 3
                             : term.kind >= KW_TERM_ADD  ? 2
                             : term.kind == KW_TERM_CALL ? term.count
                                                         : term.kind >= KW_TERM_LOAD;
        const std::vector<Value> operands(stack.end() - count, stack.end());
        stack.resize(stack.size() - count);
        stack.push_back(apply(term, operands));
    }
    return stack.at(0);
}

std::string term_text(const std::string &profile, kw_term term, const std::vector<std::string> &of)
{
    const int width = +term.width;
    switch (term.kind) {
    case KW_TERM_CONSTANT:
        return std::to_string(term.value);
    case KW_TERM_ARGUMENT:
        return fmt::format("a{}:{}", term.value, width);
    case KW_TERM_RESULT:
        return fmt::format("result:{}", width);
    case KW_TERM_STRUCT:
        return "struct";
    case KW_TERM_LOAD:
        return fmt::format("[{}+{}]:{}", of[0], term.value, width);
    case KW_TERM_CALL:
        return fmt::format("{}({}):{}", &profile.at(term.value), join(of, ", "), width);
    case KW_TERM_REMEMBERED:
        return fmt::format("remembered({})", of[0]);
    case KW_TERM_CHOOSE:
        return fmt::format("({} ? {} : {})", of[0], of[1], of[2]);
    default:
        return fmt::format("({} {} {})", of[0],
                           std::string_view("+-*/&|=<").at(term.kind - KW_TERM_ADD), of[1]);
    }
}

std::string detail_text(const std::string &profile, const kw_detail &detail)
{
    const std::array flags{"struct", "kept", "unchecked", "cursor", "whole", "written", "suffix"};
    std::string text;
    for (size_t bit = 0; bit < flags.size(); bit++)
        text += (detail.flags >> bit & 1) != 0 ? fmt::format(" {}", flags[bit]) : "";
    if (detail.cleanup != 0)
        text += fmt::format(" cleanup={}", &profile.at(detail.cleanup));
    const auto apply = [&](kw_term term, const auto &of) { return term_text(profile, term, of); };
    for (const auto &[name, offset] : {std::pair{"when", detail.when},
                                       {"count", detail.count},
                                       {"size", detail.size},
                                       {"from", detail.from},
                                       {"upto", detail.upto},
                                       {"owner", detail.owner}}) {
        if (offset != 0)
            text += fmt::format(" {}={}", name, fold<std::string>(profile, offset, apply));
    }
    return text;
}

std::string state_text(unsigned state)
{
    const std::array names{"in-place", "none", "unknown"};
    return state < KW_STATE_IN_PLACE ? std::to_string(state) : names.at(state - KW_STATE_IN_PLACE);
}

// NOLINTNEXTLINE(misc-no-recursion): the monitor's check has shown that there is no cycle.
std::string rules_text(const std::string &profile, kw_rules rules)
{
    const std::array kinds{"",           "callback", "hook", "fixed",    "in",   "out",
                           "string",     "strings",  "own",  "scratch",  "rows", "stream",
                           "descriptor", "path",     "ends", "remember", "exit"};
    std::vector<std::string> parts;
    for (size_t i = 0; i < rules.count; i++) {
        const kw_rule rule = rule_at(profile, rules.first + i);
        const bool is_detailed = rule.measure == KW_MEASURE_DETAIL;
        const auto detail = is_detailed ? record_at<kw_detail>(profile, rule.operand) : kw_detail{};
        std::string text = fmt::format("{} {}: {}{}", rule.place,
                                       is_detailed ? &profile.at(detail.name) : "(version 1)",
                                       kinds.at(rule.kind), detail_text(profile, detail));
        if (rule.constant != 0)
            text += fmt::format(" constant={}", rule.constant);
        if ((detail.flags & KW_DETAIL_STRUCT) != 0)
            text += " state=" + state_text(rule.state);
        if (rule.source != 0)
            text += fmt::format(" source={}", rule.source);
        if (rule.nested.count != 0)
            text += " {" + rules_text(profile, rule.nested) + "}";
        parts.push_back(text);
    }
    return join(parts, "; ");
}

int64_t read_as(int64_t value, int width)
{
    const int unused = 64 - 8 * std::abs(width);
    const uint64_t high = static_cast<uint64_t>(value) << unused;
    return width < 0 ? static_cast<int64_t>(high) >> unused
                     : std::min<uint64_t>(high >> unused, INT64_MAX);
}

int64_t calculate(kw_term term, const std::vector<int64_t> &of)
{
    switch (term.kind) {
    case KW_TERM_CONSTANT:
        return term.value;
    case KW_TERM_ADD:
        return of[0] + of[1];
    case KW_TERM_SUBTRACT:
        return of[0] - of[1];
    case KW_TERM_MULTIPLY:
        return of[0] * of[1];
    case KW_TERM_DIVIDE:
        return of[1] != 0 ? of[0] / of[1] : 0;
    case KW_TERM_AND:
        return of[0] & of[1];
    case KW_TERM_OR:
        return of[0] | of[1];
    case KW_TERM_EQUAL:
        return of[0] == of[1];
    case KW_TERM_LESS:
        return of[0] < of[1];
    default:
        return of.at(of.at(0) != 0 ? 1 : 2);
    }
}

} // namespace

std::map<std::string, std::string> compiled_text(const std::string &profile)
{
    std::map<std::string, std::string> functions;
    for (size_t i = 0; i < record_at<kw_profile>(profile, 0).function_count; i++) {
        const auto function =
            record_at<kw_function>(profile, sizeof(kw_profile) + i * sizeof(kw_function));
        functions[&profile.at(function.name)] = rules_text(profile, function.rules);
    }
    return functions;
}

int64_t last_size(const std::string &profile, const std::vector<int64_t> &arguments)
{
    const kw_rule rule = rule_at(profile, record_at<kw_profile>(profile, 0).rule_count - 1);
    return fold<int64_t>(profile, record_at<kw_detail>(profile, rule.operand).size,
                         [&](kw_term term, const auto &of) {
                             return term.kind == KW_TERM_ARGUMENT
                                        ? read_as(arguments.at(term.value), term.width)
                                        : calculate(term, of);
                         });
}

} // namespace keywall::policy
