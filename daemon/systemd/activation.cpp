// SPDX-License-Identifier: Apache-2.0
#include "daemon/systemd/activation.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>

#include <systemd/sd-daemon.h>

#include "daemon/base/text.h"

namespace keywall::systemd {

Result<Listeners> take_listeners(const std::vector<std::string> &paths)
{
    const int count = sd_listen_fds(1);
    if (count < 0) {
        errno = -count;
        return fail_errno("can't take the sockets that LISTEN_FDS announces");
    }
    Listeners listeners;
    for (int fd = SD_LISTEN_FDS_START; fd < SD_LISTEN_FDS_START + count; fd++) {
        const auto path = std::find_if(paths.begin(), paths.end(), [&](const std::string &one) {
            return sd_is_socket_unix(fd, SOCK_STREAM, 1, one.c_str(), 0) > 0;
        });
        if (path == paths.end())
            return fail("descriptor {} from the service manager doesn't listen on {}; check the "
                        "socket unit's ListenStream",
                        fd, join(paths, " or "));
        if (::fcntl(fd, F_SETFL, O_NONBLOCK) != 0)
            return fail_errno("can't use {}", *path);
        listeners[*path].reset(fd);
    }
    return listeners;
}

} // namespace keywall::systemd
