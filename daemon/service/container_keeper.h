// SPDX-License-Identifier: Apache-2.0
// Puts containers under their policies, and keeps them there until their cgroups are gone.
//
// At "create", keywall-runc adds three read-only mounts under /run/keywall, and no socket. While
// runc waits, the daemon compiles the policy against the container's files, and gives the hooks the
// result under the id of its cgroup. It follows each link as if the container's root were the only
// one, and opens only regular files. A key's link may not lead to another mount, or an image could
// have any file closed that the host lends it.
#pragma once

#include "daemon/service/hook_source.h"
#include "daemon/service/state.h"

namespace keywall::service {

// One thread at a time, and not while the installer runs.
class ContainerKeeper {
public:
    explicit ContainerKeeper(State &state) : state_(state) {}

    // Takes over the containers of an earlier daemon, once the policies are in force.
    void start(HookSource &hooks);

    // After a success, its next exec is under the policy.
    Result<> admit(const Newcomer &newcomer);

    // Compiles each one's policy again. If that fails, or the policy is gone, the old form stays.
    // Returns a line for each of those.
    std::vector<std::string> follow_policies();

    void forget_those_gone();
    // Also makes private the keys that have appeared since the last look.
    void look();

private:
    Result<> compile(Container &container, const Root &root);
    Result<> put_in_force(Containers containers);
    void put_in_force_or_log(Containers containers);

    State &state_;
    HookSource *hooks_ = nullptr;
    policy::ParsedProfiles profiles_; // Since the last reload.
};

} // namespace keywall::service
