// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/peers.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace keywall::api {
namespace {

ino_t inode_of(int fd)
{
    struct stat status {};
    return ::fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

} // namespace

std::optional<service::Viewer> viewer_of(int fd)
{
    ucred peer{};
    socklen_t size = sizeof peer;
    if (::getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        peer.uid == static_cast<uid_t>(-1))
        return std::nullopt;
    return service::Viewer{peer.uid, peer.uid == 0 || peer.uid == ::geteuid(), peer.pid};
}

std::optional<service::Viewer> viewer_of(std::string_view peer)
{
    constexpr std::string_view prefix = "fd:";
    int fd = -1;
    if (!peer.starts_with(prefix) ||
        std::from_chars(peer.begin() + prefix.size(), peer.end(), fd).ptr != peer.end())
        return std::nullopt;
    return viewer_of(fd);
}

bool ConnectionQuota::has_room(uid_t uid) const
{
    const auto own = std::count_if(connections_.begin(), connections_.end(),
                                   [&](const auto &entry) { return entry.second.uid == uid; });
    return connections_.size() < max_user_connections &&
           static_cast<size_t>(own) < max_connections_per_user;
}

bool ConnectionQuota::admit(int fd, service::Viewer viewer)
{
    connections_.erase(fd);
    if (viewer.is_admin)
        return true;
    if (!has_room(viewer.uid)) {
        std::erase_if(connections_, [](const auto &entry) {
            return inode_of(entry.first) != entry.second.inode;
        });
        if (!has_room(viewer.uid))
            return false;
    }
    connections_[fd] = {inode_of(fd), viewer.uid};
    return true;
}

} // namespace keywall::api
