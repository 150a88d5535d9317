// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "daemon/service/hook_source.h"
#include "daemon/service/off_switch.h"
#include "daemon/service/state.h"
#include "daemon/systemd/activation.h"

namespace keywall::service {

// keywalld: installs the policies of a directory, and serves until it is told to stop.
class SystemDaemon {
public:
    SystemDaemon(std::string policy_directory, RuntimeDir directory);

    // Those that run() waits for. Call it before any thread starts.
    static void block_signals();

    // The caller has claimed the runtime directory. Leaves the grants and the hooks in force.
    Result<> run(bool with_hooks, systemd::Listeners listeners);

private:
    [[nodiscard]] policy::PolicySet load() const;
    Result<> start(bool with_hooks);
    Result<> start_source(bool with_hooks);
    Result<> install(Policies policies);
    Result<> install_for_processes(Policies policies);
    Result<> apply_kernel_policy(const Policies &policies);
    void sweep_grants();
    [[nodiscard]] std::string summary() const;
    ReloadOutcome replace_policies();
    ReloadOutcome reload();

    std::string policy_directory_;
    State state_;
    const bool is_off_ = is_switched_off();
    bool has_started_ = false;
    HookSource *hooks_ = nullptr; // Owned by the state.
};

} // namespace keywall::service
