// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/snapshot.h"

#include <gtest/gtest.h>

#include "daemon/policy/kernel.h"

namespace keywall::service {
namespace {

Policies sample()
{
    Policies policies(2);
    InstalledPolicy &web = policies[0];
    web.policy.name = web.grant.policy = "web";
    web.policy.file = "/etc/3:a,\n/web.yaml";
    web.has_audit_marker = true;
    web.matches = {{"/usr/sbin/nginx", "nginx.service", {}}, {"/bin/x", "", {}}};
    web.lines = {{"match", 2}, {"domains.tls", 5}};
    web.grant.domains.emplace_back().tls_keys = {"/site.key"};
    policy::set_report_socket(web.grant, "/run/report.sock");

    auto kernel = std::make_shared<policy::KernelPolicy>();
    kernel->rules.reserved_pkeys = 6;
    kernel->region_positions = {{7, 3}};
    policies[1].policy.kernel = kernel;
    return policies;
}

TEST(Snapshot, ReadsBackWhatWasWritten)
{
    const std::string bytes = encode_snapshot("/policies", sample());
    const auto snapshot = decode_snapshot(bytes);
    ASSERT_TRUE(snapshot) << snapshot.error().message;
    EXPECT_EQ(encode_snapshot(snapshot->directory, snapshot->policies), bytes);
    EXPECT_EQ(snapshot->policies.at(0).matches.at(0).unit, "nginx.service");
    EXPECT_EQ(snapshot->policies.at(0).grant.id, sample()[0].grant.id);
    EXPECT_EQ(snapshot->policies.at(1).policy.kernel->region_positions.at(0).column, 3U);
}

TEST(Snapshot, RefusesEveryTruncationAndEveryChangedByte)
{
    const std::string bytes = encode_snapshot("/policies", sample());
    for (size_t at = 0; at < bytes.size(); at++) {
        std::string changed = bytes;
        changed[at] ^= 1;
        EXPECT_FALSE(decode_snapshot(changed)) << at;
        EXPECT_FALSE(decode_snapshot(bytes.substr(0, at))) << at;
    }
}

} // namespace
} // namespace keywall::service
