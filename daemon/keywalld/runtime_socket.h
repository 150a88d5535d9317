// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "daemon/base/fd.h"
#include "daemon/service/runtime_calls.h"

namespace keywall::keywalld {

// A thread that answers keywall-runc, one call at a time. Only root may call.
class RuntimeSocket {
public:
    using Handler = std::function<Result<>(const std::optional<service::Newcomer> &)>;

    static Result<std::unique_ptr<RuntimeSocket>> open(Handler handler);
    RuntimeSocket(const RuntimeSocket &) = delete;
    RuntimeSocket &operator=(const RuntimeSocket &) = delete;
    ~RuntimeSocket();

private:
    RuntimeSocket(Fd listener, Handler handler);
    void answer(const Fd &connection) const;

    Fd listener_;
    Handler handler_;
    std::thread thread_;
};

} // namespace keywall::keywalld
