// SPDX-License-Identifier: Apache-2.0
// A connection to the running systemd's D-Bus interface.
#pragma once

#include <memory>
#include <string>

#include <systemd/sd-bus.h>

#include "daemon/base/result.h"

namespace keywall::systemd {

using Message = std::unique_ptr<sd_bus_message, decltype(&sd_bus_message_unref)>;

// Takes what an sd-bus function returned.
Result<> checked(int status);

class Bus {
public:
    // Only for root. It uses systemd's own socket, since a server need not run a D-Bus broker.
    static Result<Bus> connect();

    // Calls a method of org.freedesktop.systemd1.Manager. "types" is as for sd_bus_message_append.
    template <typename... Args>
    Result<Message> call(const char *method, const char *types, Args... args)
    {
        sd_bus_error error{};
        sd_bus_message *reply = nullptr;
        const int status = sd_bus_call_method(bus_.get(), service, manager_path, manager, method,
                                              &error, &reply, types, args...);
        return take(status, reply, error);
    }

    // "interface" is "Unit" or "Service". The reply is ready for reading a value of that type.
    Result<Message> property(const std::string &unit, const std::string &interface,
                             const char *name, const char *type);

    // Calls a method such as StartUnit, waits for its job, and returns how that ended: "done",
    // "failed" and so on. The unit's own timeouts bound the wait.
    Result<std::string> run_job(const char *method, const std::string &unit);

private:
    static constexpr const char *service = "org.freedesktop.systemd1";
    static constexpr const char *manager_path = "/org/freedesktop/systemd1";
    static constexpr const char *manager = "org.freedesktop.systemd1.Manager";

    explicit Bus(sd_bus *bus) : bus_(bus, sd_bus_close_unref) {}
    static Result<Message> take(int status, sd_bus_message *reply, sd_bus_error &error);
    Result<Message> next_message();

    std::unique_ptr<sd_bus, decltype(&sd_bus_close_unref)> bus_;
};

} // namespace keywall::systemd
