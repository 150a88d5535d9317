// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/loop.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>

#include "daemon/base/unix_socket.h"
#include "daemon/systemd/journal.h"

namespace keywall::api {

Result<Loop> Loop::open(service::State &state, const sigset_t &signals,
                        systemd::Listeners listeners)
{
    Loop loop(state);
    loop.signals_.reset(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!loop.signals_)
        return fail_errno("can't watch for signals");
    const auto listen = [&](const std::string &path) {
        Fd &given = listeners[path];
        return given ? Result<Fd>(std::move(given)) : bind_socket(path, SOCK_STREAM);
    };
    auto sdk = listen(state.directory().sdk_socket());
    auto admin = listen(state.directory().admin_socket());
    if (!sdk || !admin)
        return fail(sdk ? admin.error() : sdk.error());
    loop.sdk_ = std::move(*sdk);
    loop.admin_ = std::move(*admin);
    return loop;
}

void Loop::accept_from(const Fd &listener)
{
    Fd connection(::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!connection) {
        if (errno == EMFILE || errno == ENFILE) // The listener stays readable: don't spin.
            ::poll(nullptr, 0, 20);
        return;
    }
    if (!server_) {
        auto server = Server::start(*state_);
        if (!server) {
            systemd::log({LOG_ERR, "error", server.error().message});
            return;
        }
        server_ = std::move(*server);
    }
    server_->serve(std::move(connection));
}

Result<signalfd_siginfo> Loop::next_signal()
{
    for (;;) {
        std::array<pollfd, 5> fds{{{state_->source().fd(), POLLIN, 0},
                                   {state_->module().fd(), POLLIN, 0},
                                   {admin_.get(), POLLIN, 0},
                                   {sdk_.get(), POLLIN, 0},
                                   {signals_.get(), POLLIN, 0}}};
        if (::poll(fds.data(), fds.size(), -1) < 0 && errno != EINTR)
            return fail_errno("can't wait for work");
        const auto &[reports, kernel, admin, sdk, signals] = fds;
        if (reports.revents != 0 || kernel.revents != 0)
            state_->catch_up();
        if (admin.revents != 0)
            accept_from(admin_);
        if (sdk.revents != 0)
            accept_from(sdk_);
        signalfd_siginfo signal{};
        if (signals.revents != 0 && ::read(signals.fd, &signal, sizeof signal) == sizeof signal)
            return signal;
    }
}

void raise_descriptor_limit()
{
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

} // namespace keywall::api
