// SPDX-License-Identifier: Apache-2.0
#include "daemon/keywalld/runtime_socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "daemon/api/peers.h"
#include "daemon/base/files.h"
#include "daemon/base/unix_socket.h"

namespace keywall::keywalld {

Result<std::unique_ptr<RuntimeSocket>> RuntimeSocket::open(Handler handler)
{
    return bind_socket(service::runtime_socket, SOCK_STREAM).map([&](Fd listener) {
        ::chmod(service::runtime_socket, 0600);
        return std::unique_ptr<RuntimeSocket>(
            new RuntimeSocket(std::move(listener), std::move(handler)));
    });
}

RuntimeSocket::RuntimeSocket(Fd listener, Handler handler)
    : listener_(std::move(listener)), handler_(std::move(handler)), thread_([this] {
          for (pollfd ready{listener_.get(), POLLIN, 0}; (ready.revents & POLLHUP) == 0;) {
              ::poll(&ready, 1, -1);
              if (const Fd connection{::accept4(ready.fd, nullptr, nullptr, SOCK_CLOEXEC)})
                  answer(connection);
              else // As with no descriptor left, when the listener stays readable.
                  ::poll(nullptr, 0, 20);
          }
      })
{
}

RuntimeSocket::~RuntimeSocket()
{
    ::unlink(service::runtime_socket);
    ::shutdown(listener_.get(), SHUT_RDWR);
    thread_.join();
}

void RuntimeSocket::answer(const Fd &connection) const
{
    const timeval patience{5, 0};
    if (const auto viewer = api::viewer_of(connection.get()); !viewer || !viewer->is_admin)
        return;
    ::setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const Result<> done = read_all(connection.get(), service::max_runtime_call)
                              .and_then(service::decode_runtime_call)
                              .and_then(handler_);
    const std::string_view reply = done ? service::runtime_ok : done.error().message;
    ::send(connection.get(), reply.data(), reply.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

} // namespace keywall::keywalld
