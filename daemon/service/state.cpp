// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/state.h"

#include <algorithm>

namespace keywall::service {

State::State(RuntimeDir directory, std::function<ReloadOutcome()> reloader)
    : directory_(std::move(directory)), reloader_(std::move(reloader)),
      policies_(std::make_shared<Policies>())
{
}

void State::set_policies(Policies policies)
{
    const auto shared = std::make_shared<const Policies>(std::move(policies));
    std::map<uint64_t, GrantPointer> grants;
    for (const policy::LoadedPolicy &loaded : *shared) {
        if (loaded.grant.id != 0)
            grants.emplace(loaded.grant.id, GrantPointer(shared, &loaded.grant));
    }
    const std::scoped_lock lock(mutex_);
    policies_ = shared;
    grants_.swap(grants);
}

std::shared_ptr<const Policies> State::policies() const
{
    const std::scoped_lock lock(mutex_);
    return policies_;
}

void State::set_containers(Containers containers)
{
    std::map<uint64_t, ContainerPointer> by_grant;
    for (const ContainerPointer &container : containers) {
        for (const auto &[id, grant] : container->grants)
            by_grant.emplace(id, container);
    }
    const std::scoped_lock lock(mutex_);
    containers_ = std::make_shared<const Containers>(std::move(containers));
    containers_by_grant_.swap(by_grant);
}

std::shared_ptr<const Containers> State::containers() const
{
    const std::scoped_lock lock(mutex_);
    return containers_;
}

ContainerPointer State::find_container(uint64_t grant_id) const
{
    const std::scoped_lock lock(mutex_);
    const auto found = containers_by_grant_.find(grant_id);
    return found == containers_by_grant_.end() ? nullptr : found->second;
}

void State::set_standing(Standing standing)
{
    const std::scoped_lock lock(mutex_);
    standing_ = std::move(standing);
}

Standing State::standing() const
{
    const std::scoped_lock lock(mutex_);
    return standing_;
}

ReloadCounts State::reload_counts() const
{
    const std::scoped_lock lock(mutex_);
    return reload_counts_;
}

GrantPointer State::find_grant(uint64_t id) const
{
    if (const ContainerPointer container = find_container(id))
        return {container, &container->grants.at(id)};
    {
        const std::scoped_lock lock(mutex_);
        if (const auto found = grants_.find(id); found != grants_.end())
            return found->second;
    }
    auto older = directory_.read_grant(id);
    return older ? std::make_shared<const policy::Grant>(std::move(*older)) : nullptr;
}

void State::catch_up()
{
    const std::scoped_lock lock(catch_up_mutex_);
    for (Event &event : source_->collect()) {
        if (const GrantPointer grant = find_grant(event.report.header.grant_id))
            event.policy = grant->policy;
        if (const ContainerPointer container = find_container(event.report.header.grant_id))
            event.container = std::make_shared<ContainerName>(container->name);
        events_.add(std::move(event));
    }
    const ModuleEvents taken = module_.take_events();
    for (const kw_kernel_event &event : taken.events)
        events_.add({static_cast<int64_t>(event.time),
                     static_cast<pid_t>(event.pid),
                     0,
                     taken.policy,
                     {},
                     std::make_shared<kw_kernel_event>(event)});
    events_.add_lost(source_->take_lost() + taken.lost);
}

Result<std::vector<Process>> State::processes(Viewer viewer,
                                              const std::function<bool(const Process &)> &wanted)
{
    catch_up();
    auto records = source_->processes();
    if (!records)
        return fail(records.error());
    std::sort(records->begin(), records->end(),
              [](const auto &a, const auto &b) { return a.pid < b.pid; });

    const auto in_force = policies();
    std::map<std::string_view, const policy::Grant *> present; // By the policy's name.
    for (const InstalledPolicy &one : *in_force)
        present.emplace(one.policy.name, &one.grant);
    std::map<uint64_t, Process> models; // By grant: an older one has to be read and compared.
    const auto model_for = [&](uint64_t id) -> const Process & {
        const auto [entry, is_new] = models.try_emplace(id);
        Process &model = entry->second;
        if (is_new) {
            model.grant = find_grant(id);
            model.container = find_container(id);
            const policy::Grant *now = nullptr;
            if (model.container && model.container->policy_error.empty())
                now = &model.container->compiled.grant;
            else if (!model.container && model.grant && present.contains(model.grant->policy))
                now = present[model.grant->policy];
            model.is_outdated = now == nullptr || !model.grant ||
                                (now->id != id && !mean_the_same(*model.grant, *now));
        }
        return model;
    };

    std::vector<Process> result;
    for (const ProcessRecord &record : *records) {
        Process process = model_for(record.grant_id);
        process.record = record;
        process.requested = holdings_.of(record);
        if (wanted(process) && observe(process, viewer))
            result.push_back(std::move(process));
    }
    return result;
}

ReloadOutcome State::reload()
{
    const std::scoped_lock lock(reload_mutex_);
    ReloadOutcome outcome = reloader_();
    const std::scoped_lock counting(mutex_);
    (outcome.errors.empty() ? reload_counts_.done : reload_counts_.refused)++;
    return outcome;
}

} // namespace keywall::service
