// SPDX-License-Identifier: Apache-2.0
#include <cstdio>

#include "daemon/api/client.h"
#include "daemon/api/words.h"
#include "daemon/cli/message_json.h"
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

} // namespace

int events(CommandLine &line)
{
    bool json = false;
    bool follow = false;
    line.flag("--json", json, "Write JSON: with --follow, one object a line");
    line.flag("-f,--follow", follow, "Wait for new events");
    if (const auto status = line.parse())
        return *status;

    const auto print = [&](const v1::EventsReply &reply) {
        json ? print_json(reply) : print_text(reply);
    };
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
