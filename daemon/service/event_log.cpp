// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/event_log.h"

#include <algorithm>
#include <utility>

namespace keywall::service {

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

void EventLog::add(Event event)
{
    const auto shared = std::make_shared<const Event>(std::move(event));
    const std::scoped_lock lock(mutex_);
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

} // namespace keywall::service
