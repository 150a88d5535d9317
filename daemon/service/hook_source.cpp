// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/hook_source.h"

#include <algorithm>
#include <map>

#include "bpf/map_types.h"
#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/kernel/hooks_check.h"
#include "daemon/policy/containers.h"
#include "daemon/systemd/journal.h"
#include "sdk/abi/tls.h"

namespace keywall::service {
namespace {

// TLS keys, and a shared file with a domain's memory, are private without the policy saying so.
void add_privileges(const policy::Grant &grant, HookPolicy &entry)
{
    entry.has_only_tls_files = std::ranges::all_of(grant.domains, [](const auto &domain) {
        return domain.private_files.empty() && domain.shared_file.empty();
    });
    for (const policy::GrantDomain &domain : grant.domains) {
        const std::string name = field_text(domain.record.name);
        entry.denies_syscalls = entry.denies_syscalls || domain.record.denied_syscalls != 0;
        for (const auto *paths : {&domain.private_files, &domain.shared_file}) {
            for (const std::string &path : *paths)
                entry.private_files.emplace_back(path, name);
        }
        if (domain.record.kind == KW_KIND_TLS_KEYS)
            entry.private_files.emplace_back(
                directory_name(grant.report_socket) + "/" KW_TLS_SECRET_FILE, name);
    }
}

uint32_t flags_of(const policy::Grant &grant)
{
    return grant.flags | (grant.min_level == KW_LEVEL_FULL ? KW_RULE_NEEDS_FULL : 0) |
           (policy::tls_domain_of(grant) != nullptr ? KW_RULE_HAS_KEYS : 0);
}

// It matches nothing, and only has the hooks attached that its containers will need.
HookPolicy entry_for_containers(const policy::LoadedPolicy &loaded)
{
    HookPolicy entry{loaded.policy.name, loaded.grant.id, loaded.grant.flags, {}, {}};
    add_privileges(loaded.grant, entry);
    entry.expects_keys = !std::exchange(entry.private_files, {}).empty();
    return entry;
}

// The hooks pair every program of an entry with every unit. With "units" alone each unit has its
// own program, so programs share an entry only if they match in the same units.
void append_entries(const policy::LoadedPolicy &loaded, const KeyTracker &tracker,
                    std::vector<HookPolicy> &entries)
{
    if (policy::is_for_containers(loaded.policy))
        entries.push_back(entry_for_containers(loaded));
    std::map<std::string, std::vector<std::string>> units_by_program;
    for (const policy::Match &match : loaded.matches) {
        auto &units = units_by_program[match.program];
        if (!match.unit.empty())
            units.push_back(match.unit);
    }
    std::map<std::vector<std::string>, std::vector<std::string>> programs_by_units;
    for (const auto &[program, units] : units_by_program)
        programs_by_units[units].push_back(program);
    for (const auto &[units, programs] : programs_by_units) {
        entries.push_back(
            {loaded.policy.name, loaded.grant.id, flags_of(loaded.grant), programs, units});
        for (const policy::ResolvedPath &path : loaded.paths) {
            if (path.is_program && std::ranges::binary_search(programs, path.target))
                entries.back().spellings.push_back(path.name);
        }
    }
    if (programs_by_units.empty())
        return;
    add_privileges(loaded.grant, entries.back());
    if (const policy::GrantDomain *domain = policy::tls_domain_of(loaded.grant))
        entries.back().keys = tracker.keys_of(*domain);
}

HookContainer entry_for(const Container &container)
{
    const policy::Grant &grant = container.compiled.grant;
    HookPolicy entry{container.hook_name(), grant.id, flags_of(grant), grant.programs, {}};
    add_privileges(grant, entry);
    entry.keys = container.keys;
    return {container.cgroup_id, std::move(entry), parse_mounts(container.mountinfo)};
}

} // namespace

HookSource::HookSource(std::unique_ptr<Hooks> hooks, std::string monitor)
    : hooks_(std::move(hooks)), monitor_(std::move(monitor))
{
}

Result<> HookSource::apply(const Policies &policies)
{
    KeyTracker keys = keys_;
    keys.look(policies);
    return apply(policies, std::move(keys));
}

Result<> HookSource::apply(const Policies &policies, KeyTracker keys)
{
    std::vector<HookPolicy> entries;
    for (const policy::LoadedPolicy &loaded : policies) {
        if (loaded.grant.id != 0)
            append_entries(loaded, keys, entries);
    }
    return hooks_->apply(entries, monitor_).map([&] {
        keys_ = std::move(keys);
        for (const std::string &warning : hooks_->warnings())
            systemd::log({LOG_WARNING, "hook", warning});
    });
}

Result<> HookSource::apply(const Containers &containers)
{
    std::map<ContainerPointer, HookContainer> entries;
    std::vector<const HookContainer *> all;
    for (const ContainerPointer &container : containers) {
        auto known = containers_.extract(container);
        const auto entry = known ? entries.insert(std::move(known)).position
                                 : entries.emplace(container, entry_for(*container)).first;
        all.push_back(&entry->second);
    }
    containers_.swap(entries);
    return hooks_->apply(all, monitor_);
}

Result<> HookSource::follow_keys(const Policies &policies)
{
    KeyTracker keys = keys_;
    return keys.look(policies) ? apply(policies, std::move(keys)) : Result<>();
}

Result<> HookSource::check(const InstalledPolicy &one) const
{
    std::vector<HookPolicy> entries;
    if (one.grant.id != 0)
        append_entries(one, keys_, entries);
    return check_hook_policies(entries, monitor_);
}

std::vector<Event> HookSource::collect()
{
    const std::scoped_lock lock(mutex_);
    const auto taken = hooks_->take_events();
    if (!taken) {
        systemd::log({LOG_ERR, "error", taken.error().message});
        return {};
    }
    std::vector<Event> events;
    for (const HookEvent &event : *taken)
        events.push_back({event.unix_nanos, event.pid, event.uid, "", event.event});
    return events;
}

uint64_t HookSource::take_lost()
{
    const std::scoped_lock lock(mutex_);
    const uint64_t total = std::max(hooks_->lost_events(), lost_seen_);
    return total - std::exchange(lost_seen_, total);
}

Result<std::vector<ProcessRecord>> HookSource::processes()
{
    const auto hooked = hooks_->processes();
    if (!hooked)
        return fail(hooked.error());
    std::vector<ProcessRecord> records;
    for (const HookedProcess &process : *hooked) {
        records.push_back({process.pid, process.grant_id, nullptr});
        if (process.enrolment && is_well_formed(*process.enrolment))
            records.back().enrolment = std::make_shared<kw_enrolment>(*process.enrolment);
    }
    return records;
}

std::optional<ProcessRecord> HookSource::find(pid_t pid)
{
    const auto enrolment = hooks_->enrolment_of(pid);
    if (!enrolment || !is_well_formed(*enrolment))
        return std::nullopt;
    return ProcessRecord{pid, enrolment->header.grant_id,
                         std::make_shared<kw_enrolment>(*enrolment)};
}

} // namespace keywall::service
