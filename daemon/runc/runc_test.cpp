// SPDX-License-Identifier: Apache-2.0
#include <random>

#include <gtest/gtest.h>

#include "daemon/runc/arguments.h"
#include "daemon/runc/complement.h"
#include "daemon/runc/config.h"
#include "daemon/runc/seccomp.h"

namespace keywall::runc {
namespace {

using nlohmann::json;
using Values = std::array<uint64_t, 3>;

bool holds(const json &condition, const Values &values)
{
    const uint64_t value = values.at(condition["index"]);
    const uint64_t limit = condition["value"];
    const std::map<std::string, bool> results{
        {"SCMP_CMP_EQ", value == limit},
        {"SCMP_CMP_NE", value != limit},
        {"SCMP_CMP_LT", value < limit},
        {"SCMP_CMP_LE", value <= limit},
        {"SCMP_CMP_GT", value > limit},
        {"SCMP_CMP_GE", value >= limit},
        {"SCMP_CMP_MASKED_EQ", (value & limit) == (condition["valueTwo"].get<uint64_t>() & limit)}};
    return results.at(condition["op"]);
}

bool any_matches(const std::vector<json> &rules, const Values &values)
{
    return std::ranges::any_of(rules, [&](const json &rule) {
        return std::ranges::all_of(rule, [&](const json &one) { return holds(one, values); });
    });
}

TEST(Complement, MatchesExactlyWhatTheRulesDont)
{
    std::mt19937_64 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): so that a failure repeats.
    const std::array<uint64_t, 8> edges{0, 1, 8, 9, 40, 0xffffffff, 1ULL << 32, ~0ULL};
    const std::array ops{"EQ", "NE", "LT", "LE", "GT", "GE", "MASKED_EQ"};
    const auto edge = [&] { return edges.at(random() % edges.size()); };
    int restated = 0;
    for (int round = 0; round < 60; round++) {
        std::vector<json> rules(1 + random() % 3, json::array());
        for (json &rule : rules) {
            for (size_t index = random() % 3; index < 3; index += 2)
                rule.push_back({{"index", index},
                                {"op", std::string("SCMP_CMP_") + ops.at(random() % ops.size())},
                                {"value", edge()},
                                {"valueTwo", edge()}});
        }
        const auto rest = complement_of(rules);
        restated += rest ? 1 : 0;
        for (int trial = 0; rest && trial < 20; trial++) {
            const Values values{edge() + random() % 3 - 1, edge(), edge() + random() % 3 - 1};
            ASSERT_NE(any_matches(rules, values), any_matches(*rest, values)) << json(rules);
        }
    }
    EXPECT_GT(restated, 45);
}

TEST(Arguments, FindsTheVerbTheIdAndTheValues)
{
    const Arguments create = parse_arguments(
        {"--root", "/r", "--systemd-cgroup", "--log=/l", "create", "-b/x", "--no-pivot", "web"});
    EXPECT_EQ(std::tuple(create.verb, create.verb_at, create.id), std::tuple("create", 4U, "web"));
    EXPECT_EQ(create.values,
              (decltype(create.values){{"root", "/r"}, {"log", "/l"}, {"bundle", "/x"}}));
    EXPECT_EQ(parse_arguments({"create", "web", "--bundle", "/x"}).value("bundle"), "/x");
    EXPECT_EQ(parse_arguments({"delete", "-f", "web"}).id, "web");

    const Arguments exec = parse_arguments({"exec", "-t", "-u", "5", "web", "ls", "-p", "/"});
    EXPECT_EQ(std::tuple(exec.id, exec.value("process")), std::tuple("web", ""));
}

TEST(Config, AContainersOwnAnnotationWinsOverItsPods)
{
    json config{{"annotations", {{"keywall.policy", "web"}, {"keywall.policy.logs", ""}}}};
    EXPECT_EQ(policy_of(config), "web");
    config["annotations"]["io.kubernetes.cri.container-name"] = "logs";
    EXPECT_EQ(policy_of(config), "");
    config["annotations"]["io.kubernetes.cri.container-name"] = "nginx";
    EXPECT_EQ(policy_of(config), "web");
    config["annotations"]["io.kubernetes.cri.container-type"] = "sandbox";
    EXPECT_EQ(policy_of(config), "");
    EXPECT_EQ(policy_of({{"annotations", nullptr}}), "");
}

TEST(Config, AnImagesAnnotationsCantTakeThePolicyAway)
{
    json config{{"annotations", {{"keywall.policy", "web"}, {"keywall.policy.", ""}}}};
    EXPECT_EQ(policy_of(config), "web");
    config["annotations"].update({{"io.container.manager", "libpod"},
                                  {"io.kubernetes.cri.container-type", "sandbox"},
                                  {"io.kubernetes.cri.sandbox-name", "another"}});
    EXPECT_EQ(policy_of(config), "web");
    EXPECT_EQ(name_of(config, "id").pod, "");
}

TEST(Config, TheImagesOwnAuditorsAndTunablesStay)
{
    json process{{"env", {"LD_AUDIT=/a.so:/old/keywall-monitor.so", "A=1", "GLIBC_TUNABLES=t=1"}}};
    add_variables(process);
    EXPECT_EQ(process["env"][0], "A=1");
    EXPECT_EQ(process["env"][1], "LD_AUDIT=/run/keywall/lib/keywall-monitor.so:/a.so");
    EXPECT_TRUE(process["env"][2].get<std::string>().ends_with(":t=1"));
}

TEST(Seccomp, ADenyListLosesOnlyTheMonitorsCalls)
{
    json profile = json::parse(R"({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [
        {"names": ["pkey_alloc", "mount"], "action": "SCMP_ACT_ERRNO"},
        {"names": ["mseal"], "action": "SCMP_ACT_KILL"}]})");
    allow_monitor_calls(profile);
    EXPECT_EQ(profile["syscalls"],
              json::parse(R"([{"names": ["mount"], "action": "SCMP_ACT_ERRNO"}])"));
}

} // namespace
} // namespace keywall::runc
