// SPDX-License-Identifier: Apache-2.0
// Stands between a command and its caller, so that the caller sees the command as if it ran alone.
#pragma once

#include <sys/signalfd.h>
#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>

#include "daemon/base/result.h"

namespace keywall::run {

class Child {
public:
    // Blocks every signal, so make this before any thread, and before anything to clean up.
    Child();

    [[nodiscard]] const sigset_t &signals() const { return signals_; }

    // Runs "body" in a new process, with the mask and dispositions that this one started with.
    // From then on, only the child holds the descriptors that were inherited, but for stderr.
    Result<> start(const std::function<int()> &body);

    // Passes a signal on. Returns the child's wait status once it has ended.
    std::optional<int> handle(const signalfd_siginfo &signal);

private:
    [[nodiscard]] bool reached_child(const signalfd_siginfo &signal) const;

    sigset_t signals_{};
    sigset_t original_mask_{};
    sighandler_t original_sigchld_;
    pid_t pid_ = 0;
    int stop_signal_ = 0; // We were asked to stop with it.
    bool child_stopped_ = false;
};

// Dies by the signal in a wait status, if there is one. Otherwise returns its exit status.
int end_like(int wait_status);

} // namespace keywall::run
