/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/described.h"

#include "sdk/monitor/domains/callbacks.h"
#include "sdk/monitor/domains/crossing.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/mirror.h"

static struct kw_scope fields_at(uintptr_t address)
{
    return (struct kw_scope){.fields = (char *)address};
}

/* Returns whether anything is left to do after the call. */
static bool prepare(const struct kw_detour *detour, struct kw_scope scope)
{
    const struct kw_domain *domain = detour->domain;
    bool more = false;
    kw_callbacks_divert(domain, detour->rules, scope);
    kw_each_rule (rule, domain, detour->rules) {
        uintptr_t *place = kw_place(scope, rule->place);
        if (rule->place == KW_PLACE_RESULT) {
            more = true;
        } else if (rule->kind == KW_RULE_IN) {
            *place = kw_callbacks_divert_copy(domain, rule, *place);
        } else if (rule->kind == KW_RULE_OUT && *place) {
            kw_callbacks_divert(domain, rule->nested, fields_at(*place));
            more = true;
        }
    }
    return more;
}

static size_t result_size(const struct kw_detour *detour, const struct kw_rule *rule,
                          struct kw_call *call)
{
    if (rule->measure != KW_MEASURE_CALL)
        return kw_rule_size((struct kw_scope){.call = call}, rule);
    typedef uint32_t measurer(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    const uintptr_t *a = call->registers;
    return kw_scaled(rule, ((measurer *)detour->measurer)(a[0], a[1], a[2], a[3], a[4], a[5]));
}

static void publish_results(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    kw_each_rule (rule, domain, detour->rules) {
        uintptr_t *place = kw_place((struct kw_scope){.call = call}, rule->place);
        if (*place && rule->place == KW_PLACE_RESULT)
            *place = kw_publish_result(domain, rule, *place, result_size(detour, rule, call));
        else if (*place && rule->kind == KW_RULE_OUT)
            kw_publish_all(domain, rule->nested, fields_at(*place));
    }
}

/* Only a call that has just come through the gate has its arguments at the top of a stack. */
static bool came_from_outside(const struct kw_domain *domain, const struct kw_call *call)
{
    const struct kw_slot *slot = kw_slot_at(domain, (uintptr_t)call);
    return slot && (uintptr_t)call->stack == slot->top;
}

static __attribute__((noinline)) uintptr_t apply_rules(const struct kw_detour *detour,
                                                       struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    struct kw_scope scope = {.call = call};
    kw_each_rule (rule, domain, detour->rules) {
        uintptr_t *place = kw_place(scope, rule->place);
        if (rule->kind == KW_RULE_IN && rule->place != KW_PLACE_RESULT)
            *place = kw_original_of(domain, *place);
    }
    if (!came_from_outside(domain, call) || !prepare(detour, scope))
        return detour->target;
    kw_call_forward(call, detour->target, 0);
    publish_results(detour, call);
    return 0;
}

static __attribute__((noinline)) uintptr_t call_for_result(const struct kw_detour *detour,
                                                           struct kw_call *call)
{
    if (!came_from_outside(detour->domain, call))
        return detour->target;
    kw_call_forward(call, detour->target, 0);
    if (call->results[0])
        call->results[0] = kw_publish_result(detour->domain, detour->only, call->results[0],
                                             result_size(detour, detour->only, call));
    return 0;
}

/* The calls that programs make most have one rule: a destructor that is absent, or a result. */
uintptr_t kw_described_call(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_rule *only = detour->only;
    if (only && only->kind == KW_RULE_CALLBACK && only->place < KW_CALL_REGISTERS &&
        kw_is_marker(call->registers[only->place]))
        return detour->target;
    if (only && only->place == KW_PLACE_RESULT)
        return call_for_result(detour, call);
    return apply_rules(detour, call);
}
