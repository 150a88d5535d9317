// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_rules.h"

#include <gtest/gtest.h>

namespace keywall {
namespace {

Result<HookRules> compile(const std::vector<HookPolicy> &policies)
{
    return compile_hook_rules(policies, "/monitor.so", 7);
}

std::string error_of(const std::vector<HookPolicy> &policies)
{
    const auto rules = compile(policies);
    return rules ? "no error" : rules.error().message;
}

// All zeros if there is no such rule.
kw_hook_rule find(const HookRules &rules, kw_hook_rule_kind kind, std::uint64_t scope,
                  std::string_view name)
{
    for (size_t i = 0; i < rules.keys.size(); i++) {
        const kw_rule_key &key = rules.keys[i];
        if (key.kind == kind && key.scope == scope && key.name == name)
            return rules.values[i];
    }
    return {};
}

TEST(HookRules, ProgramsInOneUnitKeepTheirOwnGrants)
{
    const auto rules = compile({{"a", 1, 0, {"/a"}, {"u.service"}}, //
                                {"b", 2, 0, {"/b"}, {"u.service"}}});
    ASSERT_TRUE(rules);
    const kw_hook_rule unit = find(*rules, KW_RULE_UNIT, 0, "u.service");
    EXPECT_EQ(unit.grant_id, 0U);
    EXPECT_EQ(find(*rules, KW_RULE_PROGRAM, unit.number, "/a").grant_id, 1U);
    EXPECT_EQ(find(*rules, KW_RULE_PROGRAM, unit.number, "/b").grant_id, 2U);
    EXPECT_EQ(find(*rules, KW_RULE_PROGRAM, 0, "/a").grant_id, 0U);
    EXPECT_EQ(find(*rules, KW_RULE_MONITOR, 0, "/monitor.so").number, 7U);
}

TEST(HookRules, TwoPoliciesCannotClaimOneRule)
{
    EXPECT_EQ(error_of({{"a", 1, 0, {"/p"}, {}}, {"b", 2, 0, {"/p"}, {}}}),
              R"(policy "b": another policy also matches "/p")");
    EXPECT_EQ(error_of({{"a", 1, 0, {}, {"u"}}, {"b", 2, 0, {}, {"u"}}}),
              R"(policy "b": another policy also matches "u")");
    EXPECT_EQ(error_of({{"a", 1, 0, {"/p", "/p"}, {}}}), "no error");
}

TEST(HookRules, APolicyMayComeInPartsThatShareItsGrant)
{
    EXPECT_EQ(error_of({{"a", 1, 0, {"/p"}, {"u"}}, {"a", 1, 0, {"/q"}, {"v"}}}), "no error");
    EXPECT_EQ(error_of({{"a", 1, 0, {"/p"}, {"u"}}, {"a", 2, 0, {"/q"}, {"v"}}}),
              R"(policy "a": another policy has the same name)");
}

TEST(HookRules, NamesAreNeverCutShort)
{
    EXPECT_EQ(error_of({{"a", 1, 0, {std::string(255, '/')}, {}}}), "no error");
    EXPECT_NE(error_of({{"a", 1, 0, {std::string(256, '/')}, {}}}).find("255 bytes"),
              std::string::npos);
    EXPECT_NE(error_of({{"a", 1, 0, {std::string("/a\0b", 4)}, {}}}).find("not a path"),
              std::string::npos);
}

TEST(HookRules, PairsAreBounded)
{
    HookPolicy policy{"wide", 1, 0, {}, {}};
    for (int i = 0; i < 1000; i++) {
        policy.programs.push_back("/p" + std::to_string(i));
        policy.units.push_back("u" + std::to_string(i));
    }
    EXPECT_NE(error_of({policy}).find("more than 250000 pairs"), std::string::npos);
}

} // namespace
} // namespace keywall
