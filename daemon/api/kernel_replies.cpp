// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/kernel_replies.h"

#include <algorithm>
#include <span>

#include "daemon/base/text.h"

namespace keywall::api {
namespace {

static_assert(int{v1::KERNEL_BACKEND_PKS} == KW_KERNEL_BACKEND_PKS &&
              int{v1::KERNEL_BACKEND_PKK} == KW_KERNEL_BACKEND_PKK);

void add_keys(google::protobuf::RepeatedField<uint32_t> &keys, unsigned mask)
{
    for (unsigned key = 0; key < KW_KERNEL_PKEYS; key++) {
        if ((mask >> key & 1) != 0)
            keys.Add(key);
    }
}

void fill_counts(v1::Region &message, const kw_kernel_state &state, unsigned pkey)
{
    const kw_kernel_key_state &key = state.keys[pkey % KW_KERNEL_PKEYS];
    message.set_pkey(pkey);
    message.set_pages(key.pages);
    message.set_allocated(key.heap_used);
    message.set_users(key.users);
    message.set_violations(key.violations);
    message.set_neighbours(key.neighbours);
    message.set_permitted(key.permitted);
}

// As the policy spells it.
std::string target_of(const kw_kernel_rule &rule)
{
    const std::string module = field_text(rule.module);
    const std::string symbol = field_text(rule.symbol);
    if (module.empty())
        return symbol.empty() ? "vmlinux" : symbol;
    return symbol.empty() ? module : module + ":" + symbol;
}

void fill_regions(v1::Kernel &message, const kw_kernel_state &state)
{
    const kw_kernel_policy &policy = state.policy;
    for (const kw_kernel_region &rule : std::span(policy.regions).first(policy.region_count)) {
        v1::Region &region = *message.add_regions();
        region.set_name(field_text(rule.name));
        region.set_outside(rule.read_only != 0 ? v1::OUTSIDE_READ_ONLY : v1::OUTSIDE_NO_ACCESS);
        region.set_module(field_text(rule.module));
        region.set_max_size(rule.heap_size);
        fill_counts(region, state, rule.pkey);
    }
    for (unsigned i = 0; i < policy.rule_count; i++) {
        const kw_kernel_rule &rule = policy.rules[i];
        v1::Region &region = rule.kind == KW_KERNEL_RULE_EXECUTE_ONLY
                                 ? *message.mutable_execute_only()
                                 : *message.mutable_regions(rule.region);
        const bool in_force = (state.rules_in_force >> i & 1) != 0;
        *(in_force ? region.add_holds() : region.add_waiting()) = target_of(rule);
    }
    if (message.has_execute_only()) {
        message.mutable_execute_only()->set_name(KW_KERNEL_TEXT_REGION);
        fill_counts(*message.mutable_execute_only(), state, KW_KERNEL_TEXT_PKEY);
    }
}

v1::Outcome outcome_of(const kw_kernel_event &event)
{
    switch (event.outcome) {
    case KW_KERNEL_KILLED:
        return v1::OUTCOME_KILL;
    case KW_KERNEL_BLOCKED:
    case KW_KERNEL_DENIED:
        return v1::OUTCOME_DENIAL;
    case KW_KERNEL_AUDITED:
        return v1::OUTCOME_AUDIT;
    case KW_KERNEL_CHANGED:
        return v1::OUTCOME_CHANGE;
    default:
        return v1::OUTCOME_UNSPECIFIED;
    }
}

} // namespace

void fill_kernel(v1::Kernel &message, const ModuleStatus &status, bool for_admin)
{
    const kw_kernel_state &state = status.state;
    message.set_policy(printable(status.policy));
    message.set_backend(static_cast<v1::KernelBackend>(state.backend));
    add_keys(*message.mutable_reserved_pkeys(), state.policy.reserved_pkeys);
    if (!for_admin)
        return;

    message.set_audit((state.policy.flags & KW_KERNEL_AUDIT) != 0);
    fill_regions(message, state);
    message.set_holder_count(state.holder_count);
    const size_t listed = std::min<size_t>(state.holder_count, KW_KERNEL_MAX_HOLDERS);
    for (const kw_kernel_holder &record : std::span(state.holders).first(listed)) {
        v1::KeyHolder &holder = *message.add_holders();
        holder.set_pid(static_cast<int32_t>(record.pid));
        holder.set_program(field_text(record.comm));
        add_keys(*holder.mutable_pkeys(), record.pkeys);
    }
}

void fill_kernel_event(v1::Event &message, const kw_kernel_event &event)
{
    message.set_uid(event.uid);
    message.set_program(field_text(event.comm));
    message.set_outcome(outcome_of(event));
    message.set_cause(event.write != 0 ? v1::CAUSE_WRITE : v1::CAUSE_READ);
    if (event.returns != 0)
        message.set_cause(v1::CAUSE_RETURN_ADDRESS);
    message.set_address(event.address);

    v1::KernelAccess &access = *message.mutable_kernel();
    access.set_region(printable(field_text(event.region)));
    access.set_object(printable(field_text(event.object)));
    access.set_function(printable(field_text(event.function)));
    access.set_caller(printable(field_text(event.caller)));
    access.set_alias(event.alias != 0);
}

} // namespace keywall::api
