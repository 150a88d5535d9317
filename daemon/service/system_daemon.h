// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "daemon/service/hook_source.h"
#include "daemon/service/state.h"

namespace keywall::service {

// keywalld: installs the policies of a directory, and serves until it is told to stop.
class SystemDaemon {
public:
    SystemDaemon(std::string policy_directory, RuntimeDir directory);

    // The caller has claimed the runtime directory. Leaves the grants and the hooks in force.
    Result<> run(bool with_hooks);

private:
    [[nodiscard]] policy::PolicySet load() const;
    Result<> start_source(bool with_hooks);
    Result<> install(Policies policies);
    Result<> install_for_processes(Policies policies);
    void sweep_grants();
    ReloadOutcome reload();

    std::string policy_directory_;
    State state_;
    bool has_started_ = false;
    HookSource *hooks_ = nullptr; // Owned by the state.
};

} // namespace keywall::service
