// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <cstdio>
#include <ctime>

#include "daemon/api/client.h"
#include "daemon/cli/kernel.h"
#include "daemon/cli/processes.h"
#include "daemon/cli/verbs.h"

namespace keywall::cli {
namespace {

// RFC 3339, in UTC.
std::string time_of(const v1::Event &event)
{
    const std::time_t seconds = event.unix_nanos() / 1'000'000'000;
    std::tm parts{};
    std::array<char, 32> text{};
    gmtime_r(&seconds, &parts);
    (void)std::strftime(text.data(), text.size(), "%FT%T", &parts);
    return fmt::format("{}.{:03}Z", text.data(), event.unix_nanos() / 1'000'000 % 1000);
}

std::string describe(const v1::Event &event)
{
    std::string text =
        fmt::format("{} {}[{}] policy {}: {}: {}", time_of(event), event.program(), event.pid(),
                    quote(event.policy()), word_for(Outcome_Name(event.outcome())),
                    word_for(Cause_Name(event.cause())));
    if (event.address() != 0)
        text += fmt::format(" at {:#x}", event.address());
    if (event.has_kernel())
        text += describe_kernel_access(event.kernel());
    if (!event.domain().empty())
        text += " in domain " + quote(event.domain());
    if (!event.detail().empty())
        text += fmt::format(" ({})", event.detail());
    if (!event.code().empty())
        text += fmt::format(" from {}+{:#x}", event.code(), event.code_offset());
    if (event.count() > 1)
        text += fmt::format(", {} times", event.count());
    if (event.error() != 0)
        text += ": " + std::generic_category().message(static_cast<int>(event.error()));
    return printable(text);
}

void print_text(const v1::EventsReply &reply)
{
    if (reply.lost() != 0)
        fmt::print("({} earlier events were lost)\n", reply.lost());
    for (const v1::Event &event : reply.events())
        fmt::print("{}\n", describe(event));
}

void print_json(const v1::EventsReply &reply)
{
    Json json;
    json.begin_object().key("events").begin_array();
    for (const v1::Event &event : reply.events()) {
        json.begin_object().key("time").string(time_of(event));
        json.key("pid").number(event.pid()).key("uid").number(event.uid());
        json.key("program").string(event.program()).key("policy").string(event.policy());
        json.key("outcome").string(word_for(Outcome_Name(event.outcome())));
        json.key("cause").string(word_for(Cause_Name(event.cause())));
        json.key("error").number(event.error()).key("domain").string(event.domain());
        json.key("address").number(event.address()).key("code").string(event.code());
        json.key("code_offset").number(event.code_offset());
        if (event.has_kernel())
            write_kernel_access(json.key("kernel"), event.kernel());
        json.key("count").number(event.count());
        json.key("detail").string(event.detail()).end_object();
    }
    fmt::print("{}\n", json.end_array().key("lost").number(reply.lost()).end_object().text());
}

} // namespace

int events(CommandLine &line)
{
    bool json = false;
    bool follow = false;
    line.flag("--json", json, "Write JSON: with --follow, one object a line");
    line.flag("-f,--follow", follow, "Wait for new events");
    if (const auto status = line.parse())
        return *status;

    const auto print = json ? print_json : print_text;
    v1::EventsRequest request;
    request.set_follow(follow);
    v1::EventsReply all;
    const auto ended = api::call(request, [&](const v1::EventsReply &reply) {
        if (follow) {
            print(reply);
            return std::fflush(stdout) == 0;
        }
        all.mutable_events()->MergeFrom(reply.events());
        all.set_lost(all.lost() + reply.lost());
        return true;
    });
    if (!ended)
        return report(ended.error());
    if (follow) // Only a failed write ends that without an error.
        return exit_failure;
    print(all);
    if (!json && all.events().empty())
        fmt::print("No events.\n");
    return 0;
}

} // namespace keywall::cli
