// SPDX-License-Identifier: Apache-2.0
#include "daemon/keywalld/event_journal.h"

#include "daemon/api/replies.h"
#include "daemon/api/words.h"
#include "daemon/systemd/journal.h"

namespace keywall::keywalld {
namespace {

std::string hex_unless_zero(uint64_t value)
{
    return value != 0 ? fmt::format("{:#x}", value) : "";
}

systemd::LogEntry entry_for(v1::Event event)
{
    if (event.has_kernel()) // More users can read the journal than may know kernel addresses.
        event.clear_address();
    return {event.outcome() == v1::OUTCOME_CHANGE ? LOG_NOTICE : LOG_WARNING,
            "event",
            api::describe(event),
            {{"KEYWALL_TIME", api::time_of(event)},
             {"KEYWALL_POLICY", event.policy()},
             {"KEYWALL_OUTCOME", api::word_for(Outcome_Name(event.outcome()))},
             {"KEYWALL_CAUSE", api::word_for(Cause_Name(event.cause()))},
             {"KEYWALL_PID", std::to_string(event.pid())},
             {"KEYWALL_UID", std::to_string(event.uid())},
             {"KEYWALL_PROGRAM", event.program()},
             {"KEYWALL_CONTAINER", event.container().name()},
             {"KEYWALL_POD", event.container().pod()},
             {"KEYWALL_NAMESPACE", event.container().namespace_()},
             {"KEYWALL_DOMAIN", event.domain()},
             {"KEYWALL_ADDRESS", hex_unless_zero(event.address())},
             {"KEYWALL_CODE", event.has_kernel() ? event.kernel().function() : event.code()},
             {"KEYWALL_CODE_OFFSET", hex_unless_zero(event.code_offset())},
             {"KEYWALL_DETAIL", event.has_kernel() ? event.kernel().object() : event.detail()},
             {"KEYWALL_REGION", event.kernel().region()},
             {"KEYWALL_COUNT", std::to_string(event.count())},
             {"ERRNO", event.error() != 0 ? std::to_string(event.error()) : ""}}};
}

} // namespace

EventJournal::EventJournal(service::EventLog &events)
    : reader_(events, {0, true}, [this] { write(); })
{
}

void EventJournal::write()
{
    const v1::EventsReply news = api::events_reply(reader_.take(service::EventLog::capacity));
    if (news.lost() != 0)
        systemd::log_expendable({LOG_WARNING,
                                 "lost",
                                 fmt::format("the kernel had no room for {} events", news.lost()),
                                 {{"KEYWALL_COUNT", std::to_string(news.lost())}}});
    for (const v1::Event &event : news.events())
        systemd::log_expendable(entry_for(event));
}

} // namespace keywall::keywalld
