// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/words.h"
#include "daemon/cli/query.h"
#include "daemon/cli/table.h"

namespace keywall::cli {
namespace {

const char *ending_of(const v1::Event &event)
{
    switch (event.outcome()) {
    case v1::OUTCOME_FAULT:
        return "The monitor ended the process.";
    case v1::OUTCOME_DENIAL:
        return "It was refused, and the process went on.";
    case v1::OUTCOME_KILL:
        return "The kernel killed the process.";
    case v1::OUTCOME_AUDIT:
        return "It was let through, because the policy is in audit mode.";
    case v1::OUTCOME_EXPOSURE:
        return "Nothing could stop it, because the process is root's.";
    default:
        return "Unknown.";
    }
}

std::string place_of(const v1::WhyReply &reply)
{
    if (!reply.has_rule())
        return "Its policy is no longer in force.";
    const v1::Rule &rule = reply.rule();
    return fmt::format("{}:{}: {}{}", rule.file(), rule.line(), rule.key(),
                       reply.outdated() ? " (the process ran under an older form of this policy)"
                                        : "");
}

void print_text(const v1::WhyReply &reply)
{
    if (!reply.has_event()) {
        fmt::print("No violation since the daemon started. The journal has earlier ones: "
                   "journalctl KEYWALL_TYPE=event\n"
                   "One under \"keywall run --policy\" is known only inside that command.\n");
        return;
    }
    print_table({{"When:", api::time_of(reply.event())},
                 {"What:", api::describe(reply.event())},
                 {"Why:", reply.explanation()},
                 {"Outcome:", ending_of(reply.event())},
                 {"Rule:", place_of(reply)}});
    fmt::print("\nRemedies:\n");
    for (const std::string &remedy : reply.remedies())
        fmt::print("  - {}\n", printable(remedy));
}

} // namespace

int why(CommandLine &line)
{
    return query<v1::WhyRequest>(line, print_text);
}

} // namespace keywall::cli
