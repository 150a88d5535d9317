// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/worker.h"

namespace keywall::api {

constexpr size_t max_waiting_jobs = 4096;

Worker::Worker() : thread_([this] { run(); }) {}

Worker::~Worker()
{
    {
        const std::scoped_lock lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

bool Worker::post(std::function<void()> job)
{
    const std::scoped_lock lock(mutex_);
    if (jobs_.size() >= max_waiting_jobs)
        return false;
    jobs_.push_back(std::move(job));
    changed_.notify_one();
    return true;
}

void Worker::run()
{
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
        if (jobs_.empty())
            return;
        const auto job = std::move(jobs_.front());
        jobs_.pop_front();
        lock.unlock();
        job();
    }
}

} // namespace keywall::api
