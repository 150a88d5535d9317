// SPDX-License-Identifier: Apache-2.0
// A daemon's main loop: takes in reports, and hands connections to gRPC.
#pragma once

#include <csignal>
#include <memory>
#include <vector>

#include <sys/signalfd.h>

#include "daemon/api/server.h"
#include "daemon/base/fd.h"
#include "daemon/service/state.h"
#include "daemon/systemd/activation.h"

namespace keywall::api {

class Loop {
public:
    // Makes the sockets that aren't among "listeners". The caller has blocked "signals". No thread
    // starts before a client comes.
    static Result<Loop> open(service::State &state, const sigset_t &signals,
                             systemd::Listeners listeners = {});

    // Serves until one of the signals arrives.
    Result<signalfd_siginfo> next_signal();

private:
    explicit Loop(service::State &state) : state_(&state) {}
    void accept_from(const Fd &listener);

    service::State *state_;
    Fd signals_;
    Fd admin_;
    Fd sdk_;
    std::unique_ptr<Server> server_;
};

// Lets the daemon hold a descriptor for each process and each client.
void raise_descriptor_limit();

} // namespace keywall::api
