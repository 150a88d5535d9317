// SPDX-License-Identifier: Apache-2.0
// The running systemd, for root. Each function waits until its work is done.
#pragma once

#include <sys/types.h>

#include <ctime>
#include <string>
#include <vector>

#include "daemon/base/result.h"

namespace keywall::systemd {

// False in a chroot, and under another init.
bool is_running();

Result<> reload_units();
Result<> start(const std::string &unit);
// Also one that has failed too often to be started.
Result<> restart(const std::string &unit);

struct UnitState {
    std::string activity;   // As ActiveState: "active", "failed" and so on.
    std::string invocation; // An id that changes at each start.
    pid_t main_pid = 0;
};

Result<UnitState> state_of(const std::string &unit);

// The unit, or a template's instances, but for those that were stopped or never started.
Result<std::vector<std::string>> started_units(const std::string &unit);

// The last few lines that the unit has logged since then.
std::vector<std::string> last_words(const std::string &unit, std::time_t since);

} // namespace keywall::systemd
