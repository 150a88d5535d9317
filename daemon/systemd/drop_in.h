// SPDX-License-Identifier: Apache-2.0
// What a unit must add to its settings, so that its programs start with the monitor.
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
