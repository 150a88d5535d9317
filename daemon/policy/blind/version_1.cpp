// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/blind/version_1.h"

#include <fmt/core.h>

namespace keywall::policy::blind {
namespace {

bool is_simple(const Rule &rule)
{
    return rule.place < KW_MAX_ARGUMENTS && rule.name.empty() && rule.measure <= KW_MEASURE_SIZE &&
           rule.operand < KW_MAX_ARGUMENTS && rule.scale <= INT32_MAX &&
           rule.constant <= INT32_MAX &&
           (rule.kind == KW_RULE_HOOK || rule.kind == KW_RULE_IN || rule.kind == KW_RULE_OUT);
}

Terms size_of(const Rule &rule)
{
    const Term constant{KW_TERM_CONSTANT, static_cast<int32_t>(rule.constant)};
    if (rule.measure == KW_MEASURE_NONE)
        return {constant};
    const int8_t width = rule.measure == KW_MEASURE_INT ? 4 : 8;
    return {{KW_TERM_ARGUMENT, static_cast<int32_t>(rule.operand), width},
            {KW_TERM_CONSTANT, static_cast<int32_t>(rule.scale)},
            {KW_TERM_MULTIPLY},
            constant,
            {KW_TERM_ADD}};
}

} // namespace

std::shared_ptr<const detailed::Profile> from_version_1(const Profile &profile,
                                                        const Exports &exports)
{
    auto result = std::make_shared<detailed::Profile>();
    for (const auto &[name, function] : profile.functions) {
        if (!function.is_callable || !exports.has(name))
            continue;
        detailed::Rules rules;
        for (unsigned place = 0; place < KW_MAX_ARGUMENTS; place++)
            rules.push_back(
                {.kind = KW_RULE_RAW, .place = place, .name = fmt::format("{}", place + 1)});
        rules.push_back({.kind = KW_RULE_RAW, .place = KW_PLACE_RESULT, .name = "returns"});
        for (const Rule &rule : function.rules) {
            if (!is_simple(rule))
                return nullptr;
            rules[rule.place].kind = rule.kind;
            rules[rule.place].size = size_of(rule);
        }
        result->functions.push_back({{{name, function.position}}, std::move(rules)});
    }
    return result;
}

} // namespace keywall::policy::blind
