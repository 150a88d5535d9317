// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

namespace keywall {
namespace {

Result<sockaddr_un> address_of(const std::string &path)
{
    sockaddr_un address{};
    if (path.size() >= sizeof address.sun_path)
        return fail("{} is too long for a socket's path", path);
    address.sun_family = AF_UNIX;
    path.copy(address.sun_path, path.size());
    return address;
}

} // namespace

Result<Fd> bind_socket(const std::string &path, int type)
{
    const auto address = address_of(path);
    if (!address)
        return fail(address.error());
    ::unlink(path.c_str());
    Fd socket(::socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int on = 1;
    if (!socket ||
        (type == SOCK_DGRAM &&
         ::setsockopt(socket.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0) ||
        ::bind(socket.get(), reinterpret_cast<const sockaddr *>(&*address), sizeof *address) != 0 ||
        ::chmod(path.c_str(), 0666) != 0 ||
        (type == SOCK_STREAM && ::listen(socket.get(), SOMAXCONN) != 0))
        return fail_errno("can't make the socket {}", path);
    return socket;
}

Result<Fd> connect_socket(const std::string &path)
{
    const auto address = address_of(path);
    if (!address)
        return fail(address.error());
    Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval patience{30, 0}; // For a full backlog.
    if (!socket ||
        ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
        ::connect(socket.get(), reinterpret_cast<const sockaddr *>(&*address), sizeof *address) !=
            0 ||
        ::fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0)
        return fail_errno("can't connect to {}", path);
    return socket;
}

} // namespace keywall
