/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/methods.h"

#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/inside/callbacks.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/outside/confined/runtime.h"

/* By detour. Its number can pass to another function. */
static KW_PLAIN struct learnt {
    uintptr_t target;
    uintptr_t resolved;
    struct kw_rules rules;
} learnt[KW_MAX_ENTRIES];

static struct learnt *learnt_of(const struct kw_detour *detour)
{
    struct learnt *known = &learnt[detour - kw_detours];
    if (known->target != detour->target)
        *known = (struct learnt){.target = detour->target};
    return known;
}

struct kw_rules kw_rules_for(const struct kw_detour *detour)
{
    return detour->rules.count ? detour->rules : learnt_of(detour)->rules;
}

uintptr_t kw_target_of(const struct kw_detour *detour)
{
    if (!(detour->target & KW_UNRESOLVED))
        return detour->target;
    struct learnt *known = learnt_of(detour);
    uintptr_t resolved = known->resolved;
    if (!resolved)
        resolved = kw_runtime_run(detour->domain, detour->target ^ KW_UNRESOLVED, 0, 0);
    /* The answer of an instance that may have been taken over must not outlast it. */
    if (!(detour->domain->rule->flags & KW_DOMAIN_FAILS))
        known->resolved = resolved;
    return resolved;
}

static bool writes_something(const struct kw_detour *detour)
{
    kw_each_rule (rule, detour->domain, detour->rules) {
        if (rule->kind == KW_RULE_OUT || (rule->kind == KW_RULE_IN && rule->nested.count))
            return true;
    }
    return false;
}

uintptr_t kw_diverted(const struct kw_domain *domain, const struct kw_rule *rule,
                      uintptr_t function)
{
    if (kw_is_marker(function))
        return function;
    bool is_librarys = kw_contains(domain->arena, function);
    const struct kw_detour *known = kw_detour_at(is_librarys ? kw_gate_behind(function) : function);
    if (!known || known->domain != domain)
        return is_librarys ? function : kw_callback_for(domain, function, rule);
    if (known->role == KW_ROLE_CALLBACK)
        return function;
    if (rule->nested.count && known->role == KW_ROLE_CONFINED && !known->rules.count)
        learnt_of(known)->rules = rule->nested;
    /* By way of its gate, an exported function is lent what its own rules say. */
    return writes_something(known) ? kw_callback_for(domain, function, rule) : function;
}
