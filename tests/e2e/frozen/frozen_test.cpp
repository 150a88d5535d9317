// SPDX-License-Identifier: Apache-2.0
// What version 1 stored means the same today. If one of these fails, change the code and not the
// sample: see docs/compatibility.md.
#include <gtest/gtest.h>

#include "daemon/base/files.h"
#include "daemon/policy/containers.h"
#include "daemon/policy/kernel.h"
#include "daemon/service/container.h"
#include "daemon/service/snapshot.h"
#include "kmod/uapi/keywall_sign.h"
#include "sdk/abi/hook_calls.h"
#include "sdk/abi/profile.h"

namespace keywall::service {
namespace {

using Strings = std::vector<std::string>;

class LastGood : public testing::Test {
protected:
    void SetUp() override
    {
        const auto snapshot = read_file("v1/last-good", 1 << 20).and_then(decode_snapshot);
        ASSERT_TRUE(snapshot) << snapshot.error().message;
        ASSERT_EQ(snapshot->directory, "/nonexistent/policies.d");
        ASSERT_EQ(snapshot->policies.size(), 3U);
        db = snapshot->policies[0];
        kernel = snapshot->policies[1];
        service = snapshot->policies[2];
    }

    InstalledPolicy db;
    InstalledPolicy kernel;
    InstalledPolicy service;
};

TEST(Containers, TheLastGoodPolicyKeepsItsText)
{
    const auto snapshot = read_file("v5/last-good", 1 << 20).and_then(decode_snapshot);
    ASSERT_TRUE(snapshot) << snapshot.error().message;
    EXPECT_TRUE(policy::is_for_containers(snapshot->policies.at(0).policy));
    EXPECT_EQ(snapshot->policies.at(0).text, read_file("v5/containers.d/web.yaml", 4096).value());
}

TEST(Containers, ARecordOpensWhole)
{
    const auto container = read_file("v5/container.record", 1 << 20).and_then(decode_record);
    ASSERT_TRUE(container) << container.error().message;
    EXPECT_EQ((Strings{container->policy, container->name.id, container->cgroup}),
              (Strings{"web", "sample", "/containers/sample"}));
    EXPECT_NE(container->cgroup_id, 0U);
    EXPECT_NE(container->mountinfo.find(" /run/keywall/lib "), std::string::npos);
    EXPECT_EQ(container->compiled.grant.programs, Strings{"/usr/sbin/nginx"});
    EXPECT_EQ(container->compiled.grant.domains.at(0).libraries.at(0),
              "/run/keywall/lib/keywall-tls-domain.so");
}

template <typename Record> Record record_at(const std::string &bytes, size_t offset)
{
    Record record{};
    bytes.copy(reinterpret_cast<char *>(&record), sizeof record, offset);
    return record;
}

void expect_db_profile(const std::string &bytes)
{
    const auto function = [&](size_t index) {
        return record_at<kw_function>(bytes, sizeof(kw_profile) + index * sizeof(kw_function));
    };
    const auto first_of = [&](kw_rules rules) {
        const size_t start = sizeof(kw_profile) + 3 * sizeof(kw_function);
        return record_at<kw_rule>(bytes, start + rules.first * sizeof(kw_rule));
    };
    ASSERT_EQ(record_at<kw_profile>(bytes, 0).function_count, 3U);

    EXPECT_STREQ(&bytes.at(function(0).name), "sqlite3_errmsg");
    EXPECT_EQ(first_of(function(0).rules).place, KW_PLACE_RESULT);
    EXPECT_EQ(first_of(function(0).rules).kind, KW_RULE_STRING);

    EXPECT_STREQ(&bytes.at(function(1).name), "sqlite3_exec");
    const kw_rule callback = first_of(function(1).rules);
    EXPECT_EQ(callback.place, 2);
    EXPECT_EQ(callback.kind, KW_RULE_CALLBACK);
    const kw_rule row = first_of(callback.nested);
    EXPECT_EQ(row.kind, KW_RULE_STRINGS);
    EXPECT_EQ(row.measure, KW_MEASURE_INT);
    EXPECT_EQ(row.operand, 1U);
    EXPECT_EQ(row.scale, sizeof(char *));

    EXPECT_STREQ(&bytes.at(function(2).name), "sqlite3_malloc");
    EXPECT_EQ(function(2).flags, KW_FUNCTION_PUBLIC);
}

void expect_db_grant(const policy::Grant &grant)
{
    EXPECT_EQ(grant.policy, "db");
    EXPECT_EQ(grant.flags, KW_GRANT_JIT_INSPECT | KW_GRANT_CHILDREN_INHERIT);
    EXPECT_EQ(grant.backend, KW_BACKEND_AUTO);
    EXPECT_EQ(grant.min_level, KW_LEVEL_BASIC);
    EXPECT_EQ(grant.programs, Strings{"/usr/bin/env"});
    ASSERT_EQ(grant.domains.size(), 1U);
    const policy::GrantDomain &domain = grant.domains[0];
    EXPECT_STREQ(domain.record.name, "db");
    EXPECT_EQ(domain.record.kind, KW_KIND_PROTECT);
    EXPECT_EQ(domain.record.outside, KW_OUTSIDE_NO_ACCESS);
    EXPECT_EQ(domain.record.pkey, 12);
    EXPECT_EQ(domain.record.flags, KW_DOMAIN_PKEY_FIXED);
    EXPECT_EQ(domain.record.line, 7U);
    EXPECT_EQ(domain.record.max_size, 64U << 20);
    EXPECT_EQ(domain.libraries, Strings{"libsqlite3.so.0"});
    expect_db_profile(domain.profile);
}

TEST(Grant, KeepsItsDomainAndItsProfile)
{
    const auto grant = read_file("v1/db.grant", KW_GRANT_MAX_SIZE).and_then(policy::decode_grant);
    ASSERT_TRUE(grant) << grant.error().message;
    EXPECT_EQ(grant->report_socket, "/nonexistent/run/report.sock");
    expect_db_grant(*grant);
}

TEST_F(LastGood, KeepsAGrantWithAProfile)
{
    expect_db_grant(db.grant);
}

TEST_F(LastGood, KeepsMatchesLinesAndTheAuditMarker)
{
    EXPECT_EQ(service.policy.name, "service");
    EXPECT_EQ(service.policy.file, "/nonexistent/policies.d/service.yaml");
    EXPECT_EQ(service.policy.flags, KW_GRANT_AUDIT);
    EXPECT_TRUE(service.has_audit_marker);
    EXPECT_FALSE(db.has_audit_marker);
    ASSERT_EQ(service.matches.size(), 1U);
    EXPECT_EQ(service.matches[0].program, "/usr/bin/sleep");
    EXPECT_EQ(service.matches[0].unit, "sample.service");
    EXPECT_EQ(service.lines.at("domains.store.private-files"), 17U);
}

TEST_F(LastGood, KeepsTlsAndSdkDomains)
{
    EXPECT_EQ(service.grant.min_level, KW_LEVEL_FULL);
    ASSERT_EQ(service.grant.domains.size(), 2U);
    const policy::GrantDomain &tls = service.grant.domains[0];
    EXPECT_EQ(tls.record.kind, KW_KIND_TLS_KEYS);
    EXPECT_EQ(tls.record.flags, KW_DOMAIN_SESSION_KEYS);
    EXPECT_EQ(tls.tls_keys, Strings{"/nonexistent/*.key"});

    const policy::GrantDomain &store = service.grant.domains[1];
    EXPECT_EQ(store.record.kind, KW_KIND_SDK);
    EXPECT_EQ(store.record.outside, KW_OUTSIDE_READ_ONLY);
    EXPECT_EQ(store.record.denied_syscalls, KW_SYSCALLS_NETWORK | KW_SYSCALLS_PROCESS);
    EXPECT_EQ(store.record.max_processes, 3U);
    EXPECT_EQ(store.shared_file, Strings{"/nonexistent/shared"});
    EXPECT_EQ(store.private_files, Strings{"/nonexistent/private"});
}

TEST_F(LastGood, KeepsTheKernelSection)
{
    ASSERT_TRUE(kernel.policy.kernel);
    const kw_kernel_policy &section = kernel.policy.kernel->rules;
    EXPECT_EQ(section.reserved_pkeys, 0b1110);
    ASSERT_EQ(section.region_count, 3);
    EXPECT_STREQ(section.regions[0].name, "helpers");
    EXPECT_EQ(section.regions[0].pkey, 2);
    EXPECT_EQ(section.regions[0].read_only, 1);
    EXPECT_STREQ(section.regions[1].module, "examplefs");
    EXPECT_EQ(section.regions[1].heap_size, 128U << 10);

    ASSERT_EQ(section.rule_count, 3);
    EXPECT_EQ(section.rules[0].kind, KW_KERNEL_RULE_SYMBOL);
    EXPECT_STREQ(section.rules[0].symbol, "modprobe_path");
    EXPECT_EQ(section.rules[1].kind, KW_KERNEL_RULE_MODULE_DATA);
    EXPECT_EQ(section.rules[1].region, 2);
    EXPECT_STREQ(section.rules[1].module, "otherfs");
    EXPECT_EQ(section.rules[2].kind, KW_KERNEL_RULE_EXECUTE_ONLY);

    EXPECT_EQ(kernel.policy.kernel->region_positions.at(1).line, 9U);
    EXPECT_EQ(kernel.policy.kernel->rule_positions.at(2).column, 18U);
}

// A running process keeps its monitor across an upgrade, and goes on using these.
TEST(OldMonitors, FindTheHookCallsAtTheirNumbers)
{
    EXPECT_EQ(KW_PRCTL, 0x4b57414c);
    EXPECT_EQ(KW_CALL_GRANT_ID, 1);
    EXPECT_EQ(KW_CALL_ENROL, 2);
    EXPECT_EQ(KW_CALL_EVENT, 3);
    EXPECT_EQ(KW_CALL_MISSING_GUARDS, 4);
    EXPECT_EQ(KW_MAP_VIEW, 0x1000);
    EXPECT_EQ(KW_ANSWER_DONE, 2047);
    EXPECT_EQ(KW_ANSWER_BYTE, 2048);
}

TEST(OldMonitors, FindTheSigningCallsAtTheirNumbers)
{
    EXPECT_EQ(KW_SIGN_START, 0x4b00);
    EXPECT_EQ(KW_SIGN_RETURN, 0x4b01);
    EXPECT_EQ(KW_CHECK_RETURN, 0x4b02);
    EXPECT_EQ(KW_SIGN_1716, 0x4b03);
    EXPECT_EQ(KW_CHECK_1716, 0x4b04);
    EXPECT_EQ(KW_SIGN_RESUME, 0x4b05);
}

} // namespace
} // namespace keywall::service
