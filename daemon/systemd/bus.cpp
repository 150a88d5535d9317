// SPDX-License-Identifier: Apache-2.0
#include "daemon/systemd/bus.h"

#include <chrono>
#include <cstdlib>

namespace keywall::systemd {
namespace {

// systemd answers nothing while it reloads its units, which is slow on a small or busy machine.
constexpr std::chrono::microseconds patience = std::chrono::minutes(5);

} // namespace

Result<> checked(int status)
{
    if (status >= 0)
        return {};
    return Failure(Error{std::generic_category().message(-status), -status});
}

Result<Bus> Bus::connect()
{
    sd_bus *bus = nullptr;
    int status = sd_bus_new(&bus);
    Bus owner(bus);
    if (status >= 0)
        status = sd_bus_set_address(bus, "unix:path=/run/systemd/private");
    if (status >= 0)
        status = sd_bus_set_method_call_timeout(bus, patience.count());
    if (status >= 0)
        status = sd_bus_start(bus);
    if (const auto started = checked(status); !started)
        return fail(started.error(), "can't reach systemd at /run/systemd/private");
    return owner;
}

Result<Message> Bus::take(int status, sd_bus_message *reply, sd_bus_error &error)
{
    Message message(reply, sd_bus_message_unref);
    const std::unique_ptr<sd_bus_error, decltype(&sd_bus_error_free)> owner(&error,
                                                                            sd_bus_error_free);
    if (error.message != nullptr)
        return fail("{}", error.message);
    return checked(status).map([&] { return std::move(message); });
}

Result<Message> Bus::property(const std::string &unit, const std::string &interface,
                              const char *name, const char *type)
{
    char *path = nullptr;
    int status = sd_bus_path_encode("/org/freedesktop/systemd1/unit", unit.c_str(), &path);
    const std::unique_ptr<char, decltype(&std::free)> owner(path, std::free);
    sd_bus_error error{};
    sd_bus_message *reply = nullptr;
    if (status >= 0)
        status = sd_bus_get_property(bus_.get(), service, path,
                                     fmt::format("{}.{}", service, interface).c_str(), name, &error,
                                     &reply, type);
    return take(status, reply, error);
}

Result<Message> Bus::next_message()
{
    sd_bus_message *message = nullptr;
    int status = 0;
    while (message == nullptr && (status >= 0 || status == -EINTR)) {
        status = sd_bus_process(bus_.get(), &message);
        if (status == 0)
            status = sd_bus_wait(bus_.get(), UINT64_MAX);
    }
    sd_bus_error none{};
    return take(status, message, none);
}

// On its own socket, systemd sends every signal unasked. Those that come before the reply wait in
// the connection's queue.
Result<std::string> Bus::run_job(const char *method, const std::string &unit)
{
    const auto reply = call(method, "ss", unit.c_str(), "replace");
    if (!reply)
        return fail(reply.error());
    const char *job = nullptr;
    if (const auto read = checked(sd_bus_message_read(reply->get(), "o", &job)); !read)
        return fail(read.error());
    for (;;) {
        const auto message = next_message();
        if (!message)
            return fail(message.error(), "lost the connection to systemd");
        if (sd_bus_message_is_signal(message->get(), manager, "JobRemoved") <= 0)
            continue;
        const char *path = nullptr;
        const char *ending = nullptr;
        const auto read =
            checked(sd_bus_message_read(message->get(), "uoss", nullptr, &path, nullptr, &ending));
        if (!read)
            return fail(read.error());
        if (std::string_view(path) == job)
            return ending;
    }
}

} // namespace keywall::systemd
