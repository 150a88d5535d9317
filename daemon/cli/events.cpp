// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/events.h"

#include <cstdio>

#include "daemon/api/client.h"
#include "daemon/cli/kernel.h"
#include "daemon/cli/processes.h"
#include "daemon/cli/verbs.h"

namespace keywall::cli {
namespace {

void print_text(const v1::EventsReply &reply)
{
    if (reply.lost() != 0)
        fmt::print("({} earlier events were lost)\n", reply.lost());
    for (const v1::Event &event : reply.events())
        fmt::print("{} {}\n", api::time_of(event), api::describe(event));
}

void print_json(const v1::EventsReply &reply)
{
    Json json;
    json.begin_object().key("events").begin_array();
    for (const v1::Event &event : reply.events())
        write_event(json, event);
    fmt::print("{}\n", json.end_array().key("lost").number(reply.lost()).end_object().text());
}

} // namespace

void write_event(Json &json, const v1::Event &event)
{
    json.begin_object().key("time").string(api::time_of(event));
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
