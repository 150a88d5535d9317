// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/event_log.h"

#include <gtest/gtest.h>

namespace keywall::service {
namespace {

constexpr Viewer admin{0, true};
constexpr size_t all = SIZE_MAX;

void add(EventLog &log, uid_t uid, size_t count)
{
    for (size_t i = 0; i < count; i++)
        log.add({0, static_cast<pid_t>(i), uid, "", {}});
}

TEST(EventLog, AFloodErasesOnlyItsOwnUsersEvents)
{
    EventLog log;
    add(log, 1, 3);
    add(log, 2, EventLog::capacity);
    const EventBatch quiet = EventLog::Reader(log, {1, false}).take(all);
    EXPECT_EQ(quiet.events.size(), 3U);
    EXPECT_EQ(quiet.lost, 0U);
    EXPECT_EQ(EventLog::Reader(log, {2, false}).take(all).lost, 3U);
    EXPECT_EQ(EventLog::Reader(log, admin).take(all).events.size(), EventLog::capacity);
}

TEST(EventLog, ASlowFollowerIsToldOnceWhatItLost)
{
    EventLog log;
    EventLog::Reader reader(log, admin, [] {});
    add(log, 1, EventLog::capacity + 10);
    log.add_lost(5);
    const EventBatch first = reader.take(1);
    EXPECT_EQ(first.lost, 15U);
    EXPECT_EQ(first.events.at(0)->pid, 10);
    EXPECT_EQ(reader.take(1).lost, 0U);
}

TEST(EventLog, AFollowerWakesOnlyForItsOwnEvents)
{
    EventLog log;
    int wakes = 0;
    EventLog::Reader reader(log, {1, false}, [&] { wakes++; });
    add(log, 2, 4);
    add(log, 1, 1);
    EXPECT_EQ(wakes, 1);
    EXPECT_EQ(reader.take(all).events.size(), 1U);
}

} // namespace
} // namespace keywall::service
