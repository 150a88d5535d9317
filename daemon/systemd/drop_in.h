// SPDX-License-Identifier: Apache-2.0
// What a unit must add to its settings, so that its programs start with the monitor.
//
// It names the monitor in LD_AUDIT before the unit's own auditors, adds to GLIBC_TUNABLES, and
// orders the unit after keywalld. It allows the monitor's calls in a SystemCallFilter, opens its
// directories under NoExecPaths and TemporaryFileSystem, and allows AF_UNIX for an sdk domain.
#pragma once

#include <string>
#include <vector>

#include "daemon/systemd/unit.h"

namespace keywall::systemd {

struct DropInRequest {
    std::string policy;
    std::string monitor;
    bool has_sdk_domain = false; // The program then talks to the daemon.
    bool can_name_mseal = false; // In SystemCallFilter.
};

struct DropIn {
    std::string text;
    std::vector<std::string> notes; // Each way in which it loosens the unit, or can't do its part.
};

// Fails if no drop-in can bring the monitor into such a unit.
Result<DropIn> compute_drop_in(const Settings &unit, const DropInRequest &request);

} // namespace keywall::systemd
