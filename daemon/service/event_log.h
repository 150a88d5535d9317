// SPDX-License-Identifier: Apache-2.0
// The recent violations, and those who follow them. Safe from any thread.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "daemon/service/container_name.h"
#include "daemon/service/viewer.h"
#include "kmod/uapi/keywall.h"
#include "sdk/abi/report.h"

namespace keywall::service {

struct Event {
    int64_t unix_nanos = 0;
    pid_t pid = 0;
    uid_t uid = 0;
    std::string policy;
    kw_event report{}; // As the process or the hooks sent it.
    // Instead of the report. The uid above is then root's, since this shows kernel addresses.
    std::shared_ptr<const kw_kernel_event> kernel = nullptr;
    std::shared_ptr<const ContainerName> container = nullptr;
};

using EventPointer = std::shared_ptr<const Event>;

struct EventBatch {
    std::vector<EventPointer> events;
    uint64_t lost = 0;
};

// Since the daemon started.
struct EventTotals {
    struct Kind { // One policy, container, outcome and cause.
        EventPointer latest;
        uint64_t count = 0;
    };

    std::vector<Kind> kinds;
    uint64_t dropped = 0; // Before they arrived.
};

class EventLog {
public:
    static constexpr size_t capacity = 4096;
    // Containers come and go, so past this many kinds the one of theirs that is oldest is dropped.
    static constexpr size_t most_kinds = 4096;

    // Starts with the history. A slow reader holds up nobody: it loses its oldest events.
    class Reader {
    public:
        // "wake" makes it follow new events. It may call take(), but must not block.
        Reader(EventLog &log, Viewer viewer, std::function<void()> wake = nullptr);
        Reader(const Reader &) = delete;
        Reader &operator=(const Reader &) = delete;
        ~Reader();

        EventBatch take(size_t most);

    private:
        friend class EventLog;
        void push(const EventPointer &event);

        EventLog &log_;
        Viewer viewer_;
        std::function<void()> wake_;
        std::mutex mutex_; // Guards the two below. Taken after the log's.
        std::deque<EventPointer> queue_;
        uint64_t lost_ = 0;
    };

    // When the history is full, the user with the most events loses one, so that a flood from
    // one user can't erase another's. An audited site's new count replaces its earlier event.
    void add(Event event);
    // Counts events that never arrived. Their owners are unknown, so only admins are told.
    void add_lost(uint64_t count);

    // Of the policy, or of any if that is empty. Null if the viewer can see none.
    EventPointer latest_violation(Viewer viewer, const std::string &policy);
    EventTotals totals();

private:
    struct Tally {
        size_t kept = 0;
        uint64_t lost = 0;
    };

    void evict();
    void evict_kind();
    bool take_over_site(Event &event);

    std::mutex mutex_;
    std::deque<EventPointer> history_;
    std::map<uid_t, Tally> tallies_;
    uint64_t lost_ = 0;
    std::map<std::tuple<std::string, std::string, unsigned, unsigned>, EventTotals::Kind> kinds_;
    uint64_t dropped_ = 0;
    std::set<Reader *> followers_;
};

} // namespace keywall::service
