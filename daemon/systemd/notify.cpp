// SPDX-License-Identifier: Apache-2.0
#include "daemon/systemd/notify.h"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include "daemon/base/text.h"

namespace keywall::systemd {

void notify_ready(const std::string &status)
{
    sd_notify(0, ("READY=1\nSTATUS=" + printable(status)).c_str());
}

void notify_reloading()
{
    const auto now = std::chrono::duration_cast<std::chrono::microseconds>(
        std::chrono::steady_clock::now().time_since_epoch());
    sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()).c_str());
}

void notify_stopping()
{
    sd_notify(0, "STOPPING=1");
}

std::optional<std::chrono::microseconds> watchdog_interval()
{
    uint64_t limit = 0;
    if (sd_watchdog_enabled(0, &limit) <= 0)
        return std::nullopt;
    return std::chrono::microseconds(limit / 4 + 1);
}

void notify_alive()
{
    sd_notify(0, "WATCHDOG=1");
}

} // namespace keywall::systemd
