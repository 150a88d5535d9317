// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/event_log.h"

#include <algorithm>
#include <utility>

#include "daemon/base/text.h"

namespace keywall::service {
namespace {

// A process chooses the numbers in its report, so they are bounded here.
std::tuple<std::string, std::string, unsigned, unsigned> kind_of(const Event &event)
{
    constexpr unsigned bound = 32;
    if (event.kernel)
        return {event.policy, "", bound + event.kernel->outcome,
                event.kernel->returns != 0 ? bound : event.kernel->write};
    const auto bounded = [](unsigned number) { return number < bound ? number : 0; };
    return {event.policy, event.container ? event.container->text() : "",
            bounded(event.report.outcome), bounded(event.report.cause)};
}

bool is_same_site(const Event &first, const Event &second)
{
    const kw_event &a = first.report;
    const kw_event &b = second.report;
    return first.pid == second.pid && first.uid == second.uid && a.outcome == b.outcome &&
           a.header.grant_id == b.header.grant_id && a.cause == b.cause &&
           a.code_offset == b.code_offset && field_text(a.code) == field_text(b.code) &&
           field_text(a.domain) == field_text(b.domain);
}

} // namespace

EventLog::Reader::Reader(EventLog &log, Viewer viewer, std::function<void()> wake)
    : log_(log), viewer_(viewer), wake_(std::move(wake))
{
    const std::scoped_lock lock(log_.mutex_);
    for (const EventPointer &event : log_.history_) {
        if (viewer_.sees(event->uid))
            queue_.push_back(event);
    }
    if (viewer_.is_admin)
        lost_ = log_.lost_;
    else if (const auto tally = log_.tallies_.find(viewer_.uid); tally != log_.tallies_.end())
        lost_ = tally->second.lost;
    if (wake_)
        log_.followers_.insert(this);
}

EventLog::Reader::~Reader()
{
    const std::scoped_lock lock(log_.mutex_);
    log_.followers_.erase(this);
}

EventBatch EventLog::Reader::take(size_t most)
{
    const std::scoped_lock lock(mutex_);
    const auto end = queue_.begin() + static_cast<ptrdiff_t>(std::min(most, queue_.size()));
    EventBatch batch{{queue_.begin(), end}, std::exchange(lost_, 0)};
    queue_.erase(queue_.begin(), end);
    return batch;
}

void EventLog::Reader::push(const EventPointer &event)
{
    const std::scoped_lock lock(mutex_);
    queue_.push_back(event);
    if (queue_.size() > capacity) {
        queue_.pop_front();
        lost_++;
    }
}

void EventLog::evict()
{
    const auto heaviest =
        std::max_element(tallies_.begin(), tallies_.end(), [](const auto &a, const auto &b) {
            return a.second.kept < b.second.kept;
        });
    history_.erase(std::find_if(history_.begin(), history_.end(),
                                [&](const auto &event) { return event->uid == heaviest->first; }));
    heaviest->second.kept--;
    heaviest->second.lost++;
    lost_++;
}

void EventLog::evict_kind()
{
    const auto oldest = std::ranges::min_element(kinds_, {}, [](const auto &kind) {
        return std::pair(!kind.second.latest->container, kind.second.latest->unix_nanos);
    });
    if (oldest->second.latest->container)
        kinds_.erase(oldest);
}

// The count at a process's exit comes with no address and no detail, so those carry over.
bool EventLog::take_over_site(Event &event)
{
    if (event.report.outcome != KW_OUTCOME_AUDIT || event.report.count <= 1)
        return false;
    const auto earlier = std::find_if(history_.rbegin(), history_.rend(),
                                      [&](const auto &one) { return is_same_site(*one, event); });
    if (earlier == history_.rend())
        return false;
    const uint64_t count = std::max(event.report.count, (*earlier)->report.count);
    event.report = (*earlier)->report;
    event.report.count = count;
    history_.erase(std::next(earlier).base());
    tallies_[event.uid].kept--;
    return true;
}

void EventLog::add(Event event)
{
    const std::scoped_lock lock(mutex_);
    const bool is_recount = take_over_site(event);
    const auto shared = std::make_shared<const Event>(std::move(event));
    EventTotals::Kind &kind = kinds_[kind_of(*shared)];
    kind = {shared, kind.count + (is_recount ? 0 : 1)};
    if (kinds_.size() > most_kinds)
        evict_kind();
    history_.push_back(shared);
    tallies_[shared->uid].kept++;
    if (history_.size() > capacity)
        evict();
    for (Reader *follower : followers_) {
        if (follower->viewer_.sees(shared->uid)) {
            follower->push(shared);
            follower->wake_();
        }
    }
}

void EventLog::add_lost(uint64_t count)
{
    if (count == 0)
        return;
    const std::scoped_lock lock(mutex_);
    lost_ += count;
    dropped_ += count;
    for (Reader *follower : followers_) {
        if (!follower->viewer_.is_admin)
            continue;
        {
            const std::scoped_lock follower_lock(follower->mutex_);
            follower->lost_ += count;
        }
        follower->wake_();
    }
}

EventPointer EventLog::latest_violation(Viewer viewer, const std::string &policy)
{
    EventPointer latest;
    const auto consider = [&](const EventPointer &event) {
        if (viewer.sees(event->uid) && (policy.empty() || event->policy == policy) &&
            !(event->kernel && event->kernel->outcome == KW_KERNEL_CHANGED) &&
            (!latest || event->unix_nanos >= latest->unix_nanos))
            latest = event;
    };
    const std::scoped_lock lock(mutex_);
    for (const auto &[key, kind] : kinds_) // These outlast a flood under another policy.
        consider(kind.latest);
    std::for_each(history_.begin(), history_.end(), consider);
    return latest;
}

EventTotals EventLog::totals()
{
    const std::scoped_lock lock(mutex_);
    EventTotals totals{{}, dropped_};
    for (const auto &[key, kind] : kinds_)
        totals.kinds.push_back(kind);
    return totals;
}

} // namespace keywall::service
