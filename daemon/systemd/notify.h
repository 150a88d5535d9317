// SPDX-License-Identifier: Apache-2.0
// What keywalld tells the service manager. Without one, all of this does nothing.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace keywall::systemd {

// "status" is the line that "systemctl status" shows. This also ends a reload.
void notify_ready(const std::string &status);
void notify_reloading();
void notify_stopping();

// How often to call notify_alive(), if the unit has a watchdog.
std::optional<std::chrono::microseconds> watchdog_interval();
void notify_alive();

} // namespace keywall::systemd
