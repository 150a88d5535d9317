// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "daemon/service/container_keeper.h"
#include "daemon/service/installer.h"
#include "daemon/service/off_switch.h"
#include "daemon/service/state.h"
#include "daemon/systemd/activation.h"

namespace keywall::keywalld {

// keywalld: installs the policies of a directory, and serves until it is told to stop.
class SystemDaemon {
public:
    SystemDaemon(std::string policy_directory, service::RuntimeDir directory,
                 std::string state_directory, service::Serves serves);

    // Those that run() waits for. Call it before any thread starts.
    static void block_signals();

    // The caller has claimed the runtime directory. Leaves the grants and the hooks in force.
    Result<> run(bool with_hooks, systemd::Listeners listeners);

private:
    Result<> start(bool with_hooks);
    Result<> open_report_socket();
    Result<> start_with_hooks();
    [[nodiscard]] std::string summary() const;
    service::ReloadOutcome reload();
    std::set<std::string> paths_to_watch();
    void follow_paths();
    Result<> answer_runtime(const std::optional<service::Newcomer> &newcomer);

    service::State state_;
    std::mutex installer_mutex_; // Guards the two below, once other threads run.
    service::Installer installer_;
    service::ContainerKeeper keeper_{state_};
    const bool is_off_ = service::is_switched_off();
};

} // namespace keywall::keywalld
