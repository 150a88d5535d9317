// SPDX-License-Identifier: Apache-2.0
#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

#include "daemon/policy/load.h"
#include "daemon/policy/parse.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy {
namespace {

Grant compile(const std::string &domains, KeySet reserved, Diagnostics &diagnostics)
{
    const Policy policy = parse_policy("version: 1\ndomains:\n" + domains, diagnostics);
    return compile_grant(policy, {{"/usr/bin/xz"}, "/run/report.sock", reserved}, diagnostics);
}

std::string automatic_domains(int count)
{
    std::string text;
    for (int i = 0; i < count; i++)
        text += fmt::format("  d{0}: {{protect: lib{0}.so}}\n", i);
    return text;
}

TEST(Grant, AutomaticKeysGoDownFrom15PastFixedOnes)
{
    Diagnostics diagnostics("p.yaml");
    const Grant grant =
        compile(automatic_domains(2) + "  fixed: {protect: x, pkey: 14}\n", 0, diagnostics);
    ASSERT_TRUE(diagnostics.empty());
    EXPECT_EQ(grant.domains.at(0).record.pkey, 15);
    EXPECT_EQ(grant.domains.at(1).record.pkey, 13);
    EXPECT_EQ(grant.domains.at(2).record.pkey, 14);
    EXPECT_EQ(grant.domains.at(2).record.flags, KW_DOMAIN_PKEY_FIXED);
}

TEST(Grant, TwoKeysAreLeftForTheMonitor)
{
    for (const auto &[reserved, room] : {std::pair{0, 13}, {0x00fe, 6}}) {
        Diagnostics diagnostics("p.yaml");
        compile(automatic_domains(room), reserved, diagnostics);
        EXPECT_EQ(diagnostics.count(), 0U);
        compile(automatic_domains(room + 1), reserved, diagnostics);
        EXPECT_EQ(diagnostics.count(), 1U);
    }
}

TEST(Grant, AReservedKeyIsRefused)
{
    Diagnostics diagnostics("p.yaml");
    compile("  a: {protect: x, pkey: 3}\n", 0x00fe, diagnostics);
    ASSERT_EQ(diagnostics.count(), 1U);
    EXPECT_TRUE(diagnostics.sorted()[0].text().starts_with("p.yaml:3:25: pkey: reserved-pkeys"));
}

TEST(Grant, ReadsBackWholeAndNeverInPart)
{
    Diagnostics diagnostics("p.yaml");
    const std::string bytes =
        encode_grant(compile("  a: {protect: [x, y], max-size: 2MiB}\n", 0, diagnostics));
    const auto grant = decode_grant(bytes);
    ASSERT_TRUE(grant);
    EXPECT_EQ(grant->domains.at(0).libraries, (std::vector<std::string>{"x", "y"}));
    EXPECT_EQ(grant->domains.at(0).record.max_size, 2U << 20);
    EXPECT_EQ(encode_grant(*grant), bytes);
    for (size_t size = 0; size < bytes.size(); size++)
        EXPECT_FALSE(decode_grant(bytes.substr(0, size)));
}

TEST(Grant, ALibrarysSpellingFollowsItAndIsNoFurtherLibrary)
{
    using namespace std::string_view_literals;
    Diagnostics diagnostics("p.yaml");
    Grant grant = compile("  a: {protect: [/x.so.1.0, y]}\n", 0, diagnostics);
    grant.domains.at(0).spellings = {{"/x.so.1.0", "/x.so.1"}};
    const std::string bytes = encode_grant(grant);
    EXPECT_NE(bytes.find("/x.so.1.0\0//x.so.1\0y\0"sv), std::string::npos);

    const auto read = decode_grant(bytes);
    ASSERT_TRUE(read);
    EXPECT_EQ(read->domains.at(0).record.libraries.count, 3U);
    EXPECT_EQ(read->domains.at(0).libraries, grant.domains.at(0).libraries);
    EXPECT_EQ(encode_grant(*read), bytes);
}

TEST(Policy, EachSettingSetsItsFlag)
{
    const auto flags = [](const std::string &settings) {
        Diagnostics diagnostics("p.yaml");
        const Policy policy =
            parse_policy("version: 1\ndomains: {a: {protect: x}}\n" + settings, diagnostics);
        EXPECT_TRUE(diagnostics.empty());
        return policy.flags;
    };
    EXPECT_EQ(flags("mode: enforce\njit: deny\nchildren: release\nunsafe: []"), 0U);
    EXPECT_EQ(flags("return-addresses: unchanged"), 0U);
    EXPECT_EQ(flags("jit: inspect"), KW_GRANT_JIT_INSPECT);
    EXPECT_EQ(flags("children: inherit"), KW_GRANT_CHILDREN_INHERIT);
    EXPECT_EQ(flags("unsafe: [writable-code]"), KW_GRANT_WRITABLE_CODE);
    EXPECT_EQ(flags("unsafe: [threads-share-view]"), KW_GRANT_THREADS_SHARE_VIEW);
}

TEST(Policy, ABooleanHasEachOfItsYamlSpellings)
{
    for (const std::string word : {"true", "True", "TRUE", "false", "False", "FALSE"}) {
        Diagnostics diagnostics("p.yaml");
        const Grant grant =
            compile("  a: {tls-keys: /a, session-keys: " + word + "}\n", 0, diagnostics);
        ASSERT_TRUE(diagnostics.empty());
        EXPECT_EQ(grant.domains.at(0).record.flags, word.size() == 4 ? KW_DOMAIN_SESSION_KEYS : 0);
    }
}

TEST(Policy, PkuIsRefusedOnlyWithoutTheFeature)
{
    Diagnostics diagnostics("p.yaml");
    const Policy policy =
        parse_policy("version: 1\nbackend: pku\ndomains: {a: {protect: x}}", diagnostics);
    check_backend(policy, true, diagnostics);
    EXPECT_TRUE(diagnostics.empty());
    check_backend(policy, false, diagnostics);
    ASSERT_EQ(diagnostics.count(), 1U);
    EXPECT_TRUE(diagnostics.sorted()[0].text().starts_with("p.yaml:2:10: backend: pku needs"));
}

TEST(Suggestion, IsTheNearestWithinThreeEdits)
{
    const std::vector<std::string_view> words{"max-processes", "max-size", "a"};
    for (const char *slip : {"MAX-SIZE", "x-size", "my-max-size", "max-size-in", "max_siez"})
        EXPECT_EQ(nearest(slip, words), "max-size") << slip;
    for (const char *other : {"size", "the-max-size", "mux_siez", "max-size-max", "xy"})
        EXPECT_EQ(nearest(other, words), std::nullopt) << other;
}

class Units : public testing::Test {
protected:
    void SetUp() override { ASSERT_NE(mkdtemp(root.data()), nullptr); }
    void TearDown() override { std::filesystem::remove_all(root); }

    void write(const std::string &path, const std::string &text) const
    {
        std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
        std::ofstream(root + path) << text;
    }

    [[nodiscard]] std::string program(const std::string &unit) const
    {
        const auto programs = systemd::UnitFiles(root).programs(unit);
        return programs ? programs->back() : programs.error().message;
    }

    std::string root = testing::TempDir() + "units-XXXXXX";
};

TEST_F(Units, DropInsOverrideExecStartInTheOrderOfTheirNames)
{
    write("/lib/systemd/system/a-b.service",
          "[Service]\n#ExecStart=/no\nExecStart=\\\n -/first -x");
    EXPECT_EQ(program("a-b.service"), "/first");
    write("/lib/systemd/system/a-b.service.d/2.conf",
          "[Service]\nExecStart=\nExecStart=\"/a b\" c");
    write("/etc/systemd/system/a-.service.d/1.conf", "[Service]\nExecStart=\nExecStart=/early");
    EXPECT_EQ(program("a-b.service"), "/a b");
    write("/etc/systemd/system/a-b.service.d/2.conf", "");
    EXPECT_EQ(program("a-b.service"), "/early");
}

TEST_F(Units, AnInstanceUsesItsTemplateAndAnAliasItsTarget)
{
    write("/lib/systemd/system/t@.service", "[Service]\nExecStart=/t %i");
    write("/lib/systemd/system/ssh.service", "[Service]\nExecStart=/sshd");
    std::filesystem::create_symlink("ssh.service", root + "/lib/systemd/system/sshd.service");
    EXPECT_EQ(program("t@one.service"), "/t");
    EXPECT_EQ(systemd::UnitFiles(root).real_name("t@one.service"), "t@one.service");
    EXPECT_EQ(systemd::UnitFiles(root).real_name("sshd.service"), "ssh.service");
}

TEST_F(Units, AProgramThatCannotBeKnownIsRefused)
{
    write("/lib/systemd/system/t@.service", "[Service]\nExecStart=/opt/%i/run");
    write("/lib/systemd/system/r.service", "[Service]\nRootDirectory=/srv\nExecStart=/run");
    EXPECT_NE(program("t@one.service").find("can't tell"), std::string::npos);
    EXPECT_NE(program("r.service").find("RootDirectory"), std::string::npos);
    EXPECT_NE(program("none.service").find("no unit file"), std::string::npos);
}

TEST_F(Units, EachUnitAloneMatchesOnlyItsOwnProgram)
{
    write("/lib/systemd/system/a.service", "[Service]\nExecStart=/usr/bin/env");
    write("/lib/systemd/system/b.service", "[Service]\nExecStart=/usr/bin/id");
    Diagnostics diagnostics("p.yaml");
    const Policy policy =
        parse_policy("version: 1\njit: deny\nmatch: {units: [a.service, b.service]}", diagnostics);
    const auto matches = Resolver(root).resolve_matches(policy, diagnostics);
    ASSERT_EQ(matches.size(), 2U);
    EXPECT_EQ(matches[0].program + " " + matches[0].unit, "/usr/bin/env a.service");
    EXPECT_EQ(matches[1].program + " " + matches[1].unit, "/usr/bin/id b.service");
}

} // namespace
} // namespace keywall::policy
