// SPDX-License-Identifier: Apache-2.0
// Who is at the other end of a connection, and how many connections each user may have.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string_view>

#include "daemon/service/viewer.h"

namespace keywall::api {

constexpr size_t max_connections_per_user = 256;
constexpr size_t max_user_connections = 2048; // Of all ordinary users together.

// From the credentials that the peer had when it connected.
std::optional<service::Viewer> viewer_of(int fd);

// gRPC knows no peer credentials, but names a connection that it was handed "fd:N". It keeps N
// open as long as any call on it lives, so within a call N can't be another's connection.
std::optional<service::Viewer> viewer_of(std::string_view peer);

// gRPC closes connections without telling us, so this looks again when a limit is reached.
class ConnectionQuota {
public:
    // Counts the connection, unless its user has too many. Admins have no limit.
    bool admit(int fd, service::Viewer viewer);

private:
    struct Connection {
        ino_t inode;
        uid_t uid;
    };

    [[nodiscard]] bool has_room(uid_t uid) const;

    std::map<int, Connection> connections_;
};

} // namespace keywall::api
