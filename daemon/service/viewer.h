// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/types.h>

namespace keywall::service {

// Who is asking.
struct Viewer {
    uid_t uid = 0;
    bool is_admin = false; // Root, or the daemon's own user.
    pid_t pid = 0;         // The process that connected.

    [[nodiscard]] bool sees(uid_t owner) const { return is_admin || owner == uid; }
};

} // namespace keywall::service
