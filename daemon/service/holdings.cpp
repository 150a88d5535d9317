// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/holdings.h"

#include <algorithm>

#include "daemon/base/text.h"
#include "daemon/service/state.h"

namespace keywall::service {
namespace {

struct Caller {
    ProcessRecord record;
    GrantPointer grant;
    size_t index; // Of the domain that it named.
};

std::optional<size_t> index_of(const policy::Grant &grant, std::string_view name)
{
    for (size_t index = 0; index < grant.domains.size(); index++) {
        const kw_grant_domain &rule = grant.domains[index].record;
        if (rule.kind == KW_KIND_SDK && field_text(rule.name) == name)
            return index;
    }
    return std::nullopt;
}

Result<Caller> identify(State &state, pid_t pid, std::string_view name)
{
    if (!state.source().is_hooks())
        state.catch_up(); // Its enrolment may still wait in the socket.
    auto record = state.source().find(pid);
    GrantPointer grant = record ? state.find_grant(record->grant_id) : nullptr;
    if (!record || !grant)
        return Failure(Error{"no policy applies to the calling process", EPERM});
    const auto index = index_of(*grant, name);
    if (!index)
        return Failure(Error{fmt::format("policy {} has no sdk domain {}", quote(grant->policy),
                                         quote(name.substr(0, KW_NAME_SIZE))),
                             ENOENT});
    return Caller{std::move(*record), std::move(grant), *index};
}

} // namespace

bool Holdings::Holder::is(const ProcessRecord &record) const
{
    return grant && grant->id == record.grant_id && record.enrolment &&
           record.enrolment->witness == witness;
}

// By name, so that processes from before a reload count too.
size_t Holdings::count(const policy::Grant &grant, std::string_view name) const
{
    return std::count_if(holders_.begin(), holders_.end(), [&](const auto &entry) {
        const Holder &holder = entry.second;
        const auto index = index_of(*holder.grant, name);
        return holder.grant->policy == grant.policy && index && (holder.domains >> *index & 1) != 0;
    });
}

void Holdings::forget_the_dead(Source &source)
{
    std::erase_if(holders_, [&](const auto &entry) {
        const auto record = source.find(entry.first);
        return !record || !entry.second.is(*record);
    });
    survivors_ = holders_.size();
}

Result<Holdings::Granted> Holdings::request(State &state, pid_t pid, std::string_view name)
{
    const auto caller = identify(state, pid, name);
    if (!caller)
        return fail(caller.error());
    const kw_enrolment &enrolment = *caller->record.enrolment;
    const Granted granted{caller->grant->id, enrolment.domains[caller->index].pkey};
    if (enrolment.backend == KW_BACKEND_PKU && granted.pkey == 0)
        return Failure(Error{"no protection key was left for domain " + quote(name), ENOKEY});

    const unsigned bit = 1U << caller->index;
    const size_t limit = caller->grant->domains[caller->index].record.max_processes;
    const auto is_full = [&] { return limit != 0 && count(*caller->grant, name) >= limit; };
    const std::scoped_lock lock(mutex_);
    const auto known = holders_.find(pid);
    if (known != holders_.end() && !known->second.is(caller->record))
        holders_.erase(known);
    else if (known != holders_.end() && (known->second.domains & bit) != 0)
        return granted;

    if (is_full() || holders_.size() > 2 * survivors_ + 64)
        forget_the_dead(state.source());
    if (is_full())
        return Failure(
            Error{fmt::format("{} processes hold domain {}, its max-processes", limit, quote(name)),
                  EDQUOT});
    holders_.try_emplace(pid, Holder{caller->grant, enrolment.witness}).first->second.domains |=
        bit;
    return granted;
}

Result<> Holdings::release(State &state, pid_t pid, std::string_view name)
{
    const auto caller = identify(state, pid, name);
    if (!caller)
        return fail(caller.error());
    const std::scoped_lock lock(mutex_);
    if (const auto known = holders_.find(pid); known != holders_.end())
        known->second.domains &= ~(1U << caller->index);
    return {};
}

unsigned Holdings::of(const ProcessRecord &record) const
{
    const std::scoped_lock lock(mutex_);
    const auto known = holders_.find(record.pid);
    return known != holders_.end() && known->second.is(record) ? known->second.domains : 0;
}

} // namespace keywall::service
