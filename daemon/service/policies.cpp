// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/policies.h"

#include <algorithm>

#include "daemon/policy/kernel.h"

namespace keywall::service {

InstalledPolicy to_installed(policy::LoadedPolicy loaded)
{
    std::map<std::string, unsigned> lines;
    if (!loaded.matches.empty())
        lines["match"] = loaded.matches.front().position.line;
    if (loaded.policy.backend.value != KW_BACKEND_AUTO)
        lines["backend"] = loaded.policy.backend.position.line;
    if (loaded.policy.returns.value != KW_RETURNS_UNCHANGED)
        lines["return-addresses"] = loaded.policy.returns.position.line;
    for (const policy::Domain &domain : loaded.policy.domains) {
        const std::string key = "domains." + domain.name;
        lines[key] = domain.position.line;
        if (!domain.private_files.empty())
            lines[key + ".private-files"] = domain.private_files.front().position.line;
        if (!domain.tls_keys.empty())
            lines[key + ".tls-keys"] = domain.tls_keys.front().position.line;
        if (domain.shared_file)
            lines[key + ".shared-file"] = domain.shared_file->position.line;
        if (domain.allowed_syscalls)
            lines[key + ".allow-syscalls"] = domain.allowed_syscalls->position.line;
    }

    policy::Policy kept;
    kept.name = std::move(loaded.policy.name);
    kept.file = std::move(loaded.policy.file);
    kept.flags = loaded.policy.flags;
    kept.kernel = loaded.policy.kernel;
    loaded.policy = std::move(kept);
    return {std::move(loaded), std::move(lines)};
}

void switch_to_audit(InstalledPolicy &one)
{
    one.has_audit_marker = true;
    one.policy.flags |= KW_GRANT_AUDIT;
    if (one.grant.id == 0)
        return;
    policy::set_audit_mode(one.grant);
    policy::set_report_socket(one.grant, one.grant.report_socket); // For the new id.
}

const InstalledPolicy *find_policy(const Policies &policies, std::string_view name)
{
    const auto found = std::find_if(policies.begin(), policies.end(),
                                    [&](const auto &one) { return one.policy.name == name; });
    return found == policies.end() ? nullptr : &*found;
}

policy::KeySet reserved_pkeys(const Policies &policies)
{
    for (const InstalledPolicy &one : policies) {
        if (one.policy.kernel)
            return one.policy.kernel->rules.reserved_pkeys;
    }
    return 0;
}

bool mean_the_same(policy::Grant first, policy::Grant second)
{
    for (policy::Grant *grant : {&first, &second}) {
        grant->id = 0;
        for (policy::GrantDomain &domain : grant->domains)
            domain.record.line = 0;
    }
    return policy::encode_grant(first) == policy::encode_grant(second);
}

} // namespace keywall::service
