// SPDX-License-Identifier: Apache-2.0
// The source where the hooks run. The kernel keeps the list of processes.
#pragma once

#include <memory>
#include <mutex>

#include "daemon/kernel/hooks.h"
#include "daemon/service/container.h"
#include "daemon/service/key_tracker.h"
#include "daemon/service/policies.h"
#include "daemon/service/source.h"

namespace keywall::service {

class HookSource final : public Source {
public:
    HookSource(std::unique_ptr<Hooks> hooks, std::string monitor);

    // Publish the grants first. On failure the old policies stay.
    Result<> apply(const Policies &policies);
    // After those. On failure, call it again with the old ones.
    Result<> apply(const Containers &containers);
    // Makes private the keys that have appeared, or been renewed, since they were applied.
    Result<> follow_keys(const Policies &policies);
    // Whether apply() would take this policy by itself.
    [[nodiscard]] Result<> check(const InstalledPolicy &one) const;

    [[nodiscard]] bool is_hooks() const override { return true; }
    [[nodiscard]] std::vector<std::string> failures() const override { return hooks_->failures(); }
    [[nodiscard]] int fd() const override { return hooks_->event_fd(); }
    std::vector<Event> collect() override;
    std::vector<KeyRead> key_reads() override { return hooks_->key_reads(); }
    uint64_t take_lost() override;
    Result<std::vector<ProcessRecord>> processes() override;
    std::optional<ProcessRecord> find(pid_t pid) override;

private:
    Result<> apply(const Policies &policies, KeyTracker keys);

    std::unique_ptr<Hooks> hooks_;
    std::string monitor_;
    KeyTracker keys_;                                      // As they were last applied.
    std::map<ContainerPointer, HookContainer> containers_; // Likewise.
    std::mutex mutex_; // Guards the event buffer, and the count below.
    uint64_t lost_seen_ = 0;
};

} // namespace keywall::service
