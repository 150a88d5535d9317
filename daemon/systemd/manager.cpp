// SPDX-License-Identifier: Apache-2.0
#include "daemon/systemd/manager.h"

#include <unistd.h>

#include <algorithm>

#include "daemon/base/subprocess.h"
#include "daemon/base/text.h"
#include "daemon/systemd/bus.h"

namespace keywall::systemd {
namespace {

// Each request has a connection of its own, so no signals pile up between them.
template <typename Request> auto ask(const std::string &purpose, Request request)
{
    return Bus::connect()
        .and_then([&](Bus bus) { return request(bus); })
        .map_error([&](const Error &error) { return fail(error, "can't {}", purpose).value(); });
}

Result<std::string> read_text(const Message &reply)
{
    const char *text = nullptr;
    return checked(sd_bus_message_read(reply.get(), "s", &text)).map([&] {
        return std::string(text);
    });
}

Result<std::string> read_bytes(const Message &reply)
{
    const void *bytes = nullptr;
    size_t size = 0;
    return checked(sd_bus_message_read_array(reply.get(), 'y', &bytes, &size)).map([&] {
        return std::string(static_cast<const char *>(bytes), size);
    });
}

Result<pid_t> read_pid(const Message &reply)
{
    uint32_t pid = 0;
    return checked(sd_bus_message_read(reply.get(), "u", &pid)).map([&] {
        return static_cast<pid_t>(pid);
    });
}

Result<std::vector<std::string>> read_services(const Message &reply)
{
    std::vector<std::string> services;
    int status = sd_bus_message_enter_container(reply.get(), 'a', "(ssssssouso)");
    while (status > 0) {
        const char *name = "";
        status = sd_bus_message_read(reply.get(), "(ssssssouso)", &name, nullptr, nullptr, nullptr,
                                     nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
        if (std::string_view(name).ends_with(".service"))
            services.emplace_back(name);
    }
    std::ranges::sort(services);
    return checked(status).map([&] { return services; });
}

Result<> run_to_success(Bus &bus, const char *method, const std::string &unit)
{
    const auto ending = bus.run_job(method, unit);
    if (!ending)
        return fail(ending.error());
    if (*ending == "done" || *ending == "skipped")
        return {};
    if (*ending == "dependency")
        return fail("a unit that it needs has failed; see: journalctl -xe");
    // The service's result says how it failed: "exit-code", "timeout" and so on.
    const auto result = *ending == "failed"
                            ? bus.property(unit, "Service", "Result", "s").and_then(read_text)
                            : ending;
    return fail("it ended with {}; see: systemctl status {}", quote(result.value_or(*ending)),
                unit);
}

} // namespace

bool is_running()
{
    return ::access("/run/systemd/system", F_OK) == 0;
}

Result<> reload_units()
{
    return ask("reload systemd's units",
               [](Bus &bus) { return bus.call("Reload", "").map([](const Message &) {}); });
}

Result<> start(const std::string &unit)
{
    return ask("start " + unit, [&](Bus &bus) { return run_to_success(bus, "StartUnit", unit); });
}

Result<> restart(const std::string &unit)
{
    return ask("restart " + unit, [&](Bus &bus) {
        (void)bus.call("ResetFailedUnit", "s", unit.c_str()); // Fails if the unit isn't loaded.
        return run_to_success(bus, "RestartUnit", unit);
    });
}

Result<UnitState> state_of(const std::string &unit)
{
    return ask("read the state of " + unit, [&](Bus &bus) -> Result<UnitState> {
        const auto activity = bus.property(unit, "Unit", "ActiveState", "s").and_then(read_text);
        if (!activity)
            return fail(activity.error());
        const auto pid = bus.property(unit, "Service", "MainPID", "u").and_then(read_pid);
        if (!pid)
            return fail(pid.error());
        // Last, so that a restart between these questions shows.
        return bus.property(unit, "Unit", "InvocationID", "ay")
            .and_then(read_bytes)
            .map([&](const std::string &id) {
                return UnitState{*activity, id, *pid};
            });
    });
}

Result<std::vector<std::string>> started_units(const std::string &unit)
{
    std::string pattern = unit;
    if (const size_t at = unit.find("@."); at != std::string::npos)
        pattern.insert(at + 1, 1, '*');
    return ask("list the units " + pattern, [&](Bus &bus) {
        return bus
            .call("ListUnitsByPatterns", "asas", 4, "active", "activating", "reloading", "failed",
                  1, pattern.c_str())
            .and_then(read_services);
    });
}

std::vector<std::string> last_words(const std::string &unit, std::time_t since)
{
    (void)output_of({"journalctl", "--sync"});
    const auto text =
        output_of({"journalctl", "--quiet", "--no-pager", "--output=cat", "--lines=10",
                   fmt::format("--since=@{}", since), "--unit=" + unit});
    if (!text || trim(*text).empty())
        return {};
    const auto lines = split(trim(*text), "\n");
    return {lines.begin(), lines.end()};
}

} // namespace keywall::systemd
