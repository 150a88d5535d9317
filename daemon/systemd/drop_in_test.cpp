// SPDX-License-Identifier: Apache-2.0
#include "daemon/systemd/drop_in.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

#include "daemon/base/files.h"

namespace keywall::systemd {
namespace {

const DropInRequest plain{"site", "/usr/lib/keywall/keywall-monitor.so"};

Result<DropIn> compute(const std::string &service, const DropInRequest &request = plain)
{
    Settings settings;
    settings.read("[Service]\n" + service);
    return compute_drop_in(settings, request);
}

// What the drop-in adds to such a unit.
Settings added_to(const std::string &service, const DropInRequest &request = plain)
{
    Settings added;
    added.read(compute(service, request).value().text);
    return added;
}

bool has(const std::string &text, const std::string &part)
{
    return text.find(part) != std::string::npos;
}

class Tree : public testing::Test {
protected:
    void write(const std::string &path, const std::string &text) const
    {
        std::filesystem::create_directories(directory_name(root + path));
        std::ofstream(root + path) << text;
    }
    void TearDown() override { std::filesystem::remove_all(root); }

    const std::string root = fmt::format("{}keywall-units-{}", testing::TempDir(), ::getpid());
};

TEST(DropIn, GivesAPlainUnitOnlyTheMonitorAndTheOrder)
{
    const Settings added = added_to("ExecStart=/bin/true\nMemoryDenyWriteExecute=yes");
    EXPECT_EQ(added.list("Environment").at(0), "\"LD_AUDIT=" + plain.monitor + "\"");
    EXPECT_EQ(added.last("After"), "keywalld.service");
    EXPECT_EQ(added.last("AssertPathExists"), "|/run/keywall/in-force/site");
    for (const char *key : {"Requires", "SystemCallFilter", "SystemCallErrorNumber", "ExecPaths",
                            "RestrictAddressFamilies", "MemoryDenyWriteExecute"})
        EXPECT_EQ(added.last(key), "") << key;
}

TEST(DropIn, KeepsTheUnitsOwnLoaderModulesAndTunables)
{
    const auto added = added_to("Environment=LD_AUDIT=/old.so 'X=a LD_AUDIT=b'\n"
                                "Environment=\"LD_AUDIT=/a b/%i.so:/x/keywall-monitor.so\" \\\n"
                                "  GLIBC_TUNABLES=glibc.malloc.check=3")
                           .list("Environment");
    EXPECT_EQ(added.at(0), "\"LD_AUDIT=" + plain.monitor + ":/a b/%i.so\"");
    EXPECT_TRUE(added.at(1).ends_with("static_tls=4096:glibc.malloc.check=3\""));
}

TEST(DropIn, KeepsTheMonitorsPathText)
{
    EXPECT_EQ(added_to("", {"site", "/a \"%n\\/m.so"}).list("Environment").at(0),
              R"("LD_AUDIT=/a \"%%n\\/m.so")");
    EXPECT_FALSE(compute("", {"site", "/a\nExecStart=/m.so"}));
}

TEST(DropIn, WidensAFilterButNeverMakesOne)
{
    for (const char *filter : {"@system-service", "~@pkey"}) {
        const auto calls =
            added_to(fmt::format("SystemCallFilter={}", filter)).last("SystemCallFilter");
        EXPECT_TRUE(has(calls, "pkey_alloc") && has(calls, "memfd_create") &&
                    !has(calls, "socket"));
    }
    EXPECT_EQ(added_to("SystemCallFilter=@basic-io\nSystemCallFilter=").last("SystemCallFilter"),
              "");
}

TEST(DropIn, RestatesAnAllowListOnlyIfItCannotNameMseal)
{
    const std::string allow = "SystemCallFilter=@system-service\nSystemCallFilter=~@resources\n";
    const std::vector<std::string> restated = added_to(allow).list("SystemCallFilter");
    ASSERT_EQ(restated.size(), 5U);
    EXPECT_EQ(std::vector(restated.begin(), restated.end() - 1),
              (std::vector<std::string>{"~@known", "@default", "@system-service", "~@resources"}));
    EXPECT_TRUE(has(compute(allow)->notes.back(), "too new"));
    EXPECT_EQ(added_to(allow).last("SystemCallErrorNumber"), "");
    EXPECT_EQ(added_to("SystemCallFilter=~@mount").list("SystemCallFilter").size(), 1U);

    const Settings newer = added_to(allow, {"site", plain.monitor, false, true});
    EXPECT_EQ(newer.list("SystemCallFilter").size(), 1U);
    EXPECT_TRUE(has(newer.last("SystemCallFilter"), "mseal"));
}

TEST(DropIn, OpensThePathsAndSocketsThatTheMonitorNeeds)
{
    const std::string closed =
        "NoExecPaths=/\nTemporaryFileSystem=/run\nRestrictAddressFamilies=none";
    EXPECT_EQ(added_to(closed).last("ExecPaths"), "\"/usr/lib/keywall\"");
    EXPECT_TRUE(has(added_to(closed).last("BindReadOnlyPaths"), "/run/keywall"));
    EXPECT_EQ(added_to(closed).last("RestrictAddressFamilies"), "");

    const DropInRequest sdk{"site", plain.monitor, true};
    EXPECT_EQ(added_to(closed, sdk).last("RestrictAddressFamilies"), "AF_UNIX");
    EXPECT_EQ(added_to("", sdk).last("RestrictAddressFamilies"), "");
}

TEST_F(Tree, AUnitThatTheMonitorCannotReachIsRefusedWithTheCause)
{
    write("/sets", "A=b\n LD_AUDIT = /x.so\n");
    write("/mentions", "# LD_AUDIT=/x.so\nA=LD_AUDIT\n");
    EXPECT_TRUE(compute("EnvironmentFile=" + root + "/mentions\nEnvironmentFile=-/no/such"));
    const std::pair<std::string, std::string> cases[] = {
        {"EnvironmentFile=-" + root + "/s*", root + "/sets"},
        {"UnsetEnvironment=A LD_AUDIT", "UnsetEnvironment"},
        {"RootDirectory=/srv", "RootDirectory"},
        {"[Unit]\nDefaultDependencies=no", "DefaultDependencies"},
    };
    for (const auto &[service, cause] : cases) {
        const auto drop_in = compute(service);
        EXPECT_TRUE(!drop_in && has(drop_in.error().message, cause)) << service;
    }
}

TEST_F(Tree, AnInstanceHasItsTemplatesSettingsAndEveryDropInButOurs)
{
    write("/lib/systemd/system/db@.service", "[Service]\nEnvironment=A=1\n");
    write("/etc/systemd/system/db@.service.d/a.conf", "[Service]\nEnvironment=B=2\n");
    write("/etc/systemd/system/db@x.service.d/b.conf", "[Service]\nEnvironment=C=3\n");
    write("/etc/systemd/system/db@x.service.d/zz-keywall-db.conf", "[Service]\nEnvironment=D=4\n");
    const UnitFiles files(root);
    EXPECT_EQ(files.settings("db@x.service")->list("Environment"),
              (std::vector<std::string>{"A=1", "B=2", "C=3"}));
    EXPECT_EQ(files.services(), std::vector<std::string>{"db@.service"});
}

TEST(Unit, IsTheFirstCgroupThatIsNoSlice)
{
    EXPECT_EQ(unit_in_cgroups("1:cpu:/a.service\n0::/system.slice/b.service/c.service\n"),
              "b.service");
    EXPECT_EQ(unit_in_cgroups("0::/system.slice/_cpu.service\n"), "cpu.service");
    EXPECT_EQ(unit_in_cgroups("0::/\n"), "");
}

} // namespace
} // namespace keywall::systemd
