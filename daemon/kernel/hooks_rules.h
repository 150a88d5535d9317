// SPDX-License-Identifier: Apache-2.0
// Policies, compiled into the rules that the hooks look up.
#pragma once

#include "bpf/map_types.h"
#include "daemon/kernel/hooks.h"

namespace keywall {

// Parallel arrays, as the kernel's batch update takes them.
struct HookRules {
    std::vector<kw_rule_key> keys;
    std::vector<kw_hook_rule> values;
};

// A policy needs one rule for each pair of a program and a unit.
constexpr size_t max_hook_rules = 250'000;

std::uint64_t policy_id(std::string_view name);

// Refuses what the hooks could not match exactly: a name too long, or two claims to one rule.
Result<HookRules> compile_hook_rules(const std::vector<HookPolicy> &policies,
                                     const std::string &monitor, uid_t monitor_owner);

// "monitor_owner" is the uid that owns the monitor, which each container has at the same path.
Result<HookRules> compile_container_rules(const std::vector<const HookContainer *> &containers,
                                          uid_t monitor_owner);

} // namespace keywall
