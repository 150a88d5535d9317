// SPDX-License-Identifier: Apache-2.0
// Serves keywall.v1, health and reflection. gRPC's headers stay behind this class.
#pragma once

#include <memory>

#include "daemon/base/fd.h"
#include "daemon/service/state.h"

namespace keywall::api {

class Server {
public:
    static Result<std::unique_ptr<Server>> start(service::State &state);
    Server(const Server &) = delete;
    Server &operator=(const Server &) = delete;
    ~Server(); // Ends the calls in progress.

    // Takes a non-blocking connection, or closes it if its user has too many. One thread only.
    void serve(Fd connection);

private:
    struct Parts;
    explicit Server(std::unique_ptr<Parts> parts);
    std::unique_ptr<Parts> parts_;
};

} // namespace keywall::api
