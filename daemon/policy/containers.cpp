// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/containers.h"

#include <fmt/core.h>

#include "daemon/policy/kernel.h"

namespace keywall::policy {

void check_for_containers(Policy &policy, Diagnostics &diagnostics)
{
    if (!policy.containers)
        return;
    policy.flags |= KW_GRANT_CONTAINERS;
    const auto refuse = [&](Position place, const std::string &key, const char *remedy) {
        diagnostics.error(
            place, fmt::format("{}: a policy for containers can't have this; {}", key, remedy));
    };
    if (policy.programs.empty())
        diagnostics.error(*policy.containers,
                          "containers: add \"programs\", by their paths in the image");
    if (!policy.units.empty())
        refuse(policy.units.front().position, "units", "a container's annotation chooses it");
    if (policy.kernel)
        refuse(policy.kernel->position, "kernel", "move it to a policy of its own");
    for (const Domain &domain : policy.domains) {
        if (domain.kind == KW_KIND_SDK)
            refuse(domain.position, "sdk", "no container can reach the daemon to request a domain");
        else if (!domain.private_files.empty())
            refuse(domain.private_files.front().position, "private-files", "remove this line");
    }
}

} // namespace keywall::policy
