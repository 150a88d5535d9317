/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/shared_structs.h"

#include "sdk/monitor/base/string.h"

/* The program could write these into its own structs anyway. Number 0 stays null. */
static KW_PLAIN uintptr_t defaults[KW_MAX_DOMAINS][KW_MAX_HOOK_FIELDS];

void kw_structs_copy(const struct kw_domain *domain, struct kw_rules rules, struct kw_scope scope)
{
    kw_each_rule (rule, domain, rules) {
        void *to = (void *)*kw_place(scope, rule->place);
        const void *from = rule->source ? (const void *)*kw_place(scope, rule->source - 1) : NULL;
        if (to && from && to != from)
            memcpy(to, from, rule->constant);
    }
}

uintptr_t kw_hook_default(const struct kw_domain *domain, const struct kw_rule *hook)
{
    return defaults[domain->number][hook->operand % KW_MAX_HOOK_FIELDS];
}

void kw_hook_restore(const struct kw_domain *domain, const struct kw_rule *hook, uintptr_t *place,
                     uintptr_t programs)
{
    uintptr_t *known = &defaults[domain->number][hook->operand % KW_MAX_HOOK_FIELDS];
    if (hook->operand && *place && *place != *known && !kw_contains(domain->arena, *place))
        *known = *place;
    if (programs)
        *place = programs;
}

void kw_hook_defaults_forget(const struct kw_domain *domain, struct kw_range library)
{
    for (size_t i = 0; i < KW_MAX_HOOK_FIELDS; i++) {
        if (kw_contains(library, defaults[domain->number][i]))
            defaults[domain->number][i] = 0;
    }
}
