// SPDX-License-Identifier: Apache-2.0
// What a daemon knows, system or embedded. Safe from any thread once it has its source.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "daemon/kernel/module.h"
#include "daemon/service/container.h"
#include "daemon/service/holdings.h"
#include "daemon/service/runtime_dir.h"
#include "daemon/service/source.h"

namespace keywall::service {

struct ReloadOutcome {
    size_t policies = 0;
    std::vector<std::string> errors; // If there is any, nothing has changed.
    std::vector<std::string> notes;
};

struct ReloadCounts {
    uint64_t done = 0;
    uint64_t refused = 0;
};

class State {
public:
    // An embedded daemon has no reloader.
    explicit State(RuntimeDir directory, std::function<ReloadOutcome()> reloader = nullptr);

    void set_source(std::unique_ptr<Source> source) { source_ = std::move(source); }
    void set_policies(Policies policies);
    void set_containers(Containers containers);
    void set_standing(Standing standing);

    [[nodiscard]] const RuntimeDir &directory() const { return directory_; }
    [[nodiscard]] Source &source() const { return *source_; }
    [[nodiscard]] Module &module() { return module_; }
    [[nodiscard]] bool is_embedded() const { return !reloader_; }
    [[nodiscard]] EventLog &events() { return events_; }
    [[nodiscard]] Holdings &holdings() { return holdings_; }
    [[nodiscard]] std::shared_ptr<const Policies> policies() const;
    [[nodiscard]] std::shared_ptr<const Containers> containers() const;
    [[nodiscard]] Standing standing() const;
    [[nodiscard]] ReloadCounts reload_counts() const;

    // A grant in force, or an older one that is still published. Null if there is neither.
    [[nodiscard]] GrantPointer find_grant(uint64_t id) const;
    // The one that has had the grant, or null.
    [[nodiscard]] ContainerPointer find_container(uint64_t grant_id) const;

    // Takes in the reports that wait, so that an answer covers all that came before the question.
    void catch_up();

    // Sorted by pid. "wanted" saves looking at the others.
    Result<std::vector<Process>> processes(Viewer viewer,
                                           const std::function<bool(const Process &)> &wanted);

    ReloadOutcome reload();

private:
    RuntimeDir directory_;
    std::function<ReloadOutcome()> reloader_;
    std::unique_ptr<Source> source_;
    Module module_;
    EventLog events_;
    Holdings holdings_;
    std::mutex reload_mutex_;
    std::mutex catch_up_mutex_; // Keeps events in order.
    mutable std::mutex mutex_;  // Guards all below. Taken last.
    std::shared_ptr<const Policies> policies_;
    std::map<uint64_t, GrantPointer> grants_;
    std::shared_ptr<const Containers> containers_ = std::make_shared<Containers>();
    std::map<uint64_t, ContainerPointer> containers_by_grant_;
    Standing standing_;
    ReloadCounts reload_counts_;
};

} // namespace keywall::service
