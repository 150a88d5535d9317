/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/described.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/inside/callbacks.h"
#include "sdk/monitor/inside/loans.h"
#include "sdk/monitor/inside/mirror.h"
#include "sdk/monitor/inside/pools.h"
#include "sdk/monitor/inside/shared_structs.h"
#include "sdk/monitor/lookup/mirror.h"

static struct kw_scope fields_at(uintptr_t address)
{
    return (struct kw_scope){.fields = (char *)address};
}

/* The program's allocator hooks, while the library has its own in their places. */
struct held_hooks {
    size_t count;
    struct kw_held_hook hooks[KW_MAX_BUFFERS];
    size_t pool_count;
    struct kw_pool pools[KW_MAX_BUFFERS / KW_POOL_HOOKS];
};

static void hold_hooks(const struct kw_domain *domain, struct kw_rules fields,
                       struct kw_scope scope, struct held_hooks *held)
{
    kw_each_rule (field, domain, fields) {
        uintptr_t *place = kw_place(scope, field->place);
        if (field->kind == KW_RULE_HOOK && held->count < KW_COUNT(held->hooks))
            held->hooks[held->count++] = (struct kw_held_hook){field, place, *place};
    }
}

/* Diverts the callbacks and hooks of a struct that the library and the program share. */
static void prepare_shared(const struct kw_domain *domain, struct kw_rules fields,
                           struct kw_scope scope, struct held_hooks *held)
{
    size_t first = held->count;
    hold_hooks(domain, fields, scope, held);
    kw_callbacks_divert(domain, fields, scope);
    if (held->pool_count < KW_COUNT(held->pools))
        held->pool_count += kw_pool_install(&held->pools[held->pool_count], domain,
                                            held->hooks + first, held->count - first);
}

/* Returns whether anything is left to do after the call. */
static bool prepare(const struct kw_detour *detour, struct kw_scope scope, struct held_hooks *held)
{
    const struct kw_domain *domain = detour->domain;
    bool more = false;
    kw_structs_copy(domain, detour->rules, scope);
    kw_callbacks_divert(domain, detour->rules, scope);
    kw_each_rule (rule, domain, detour->rules) {
        uintptr_t *place = kw_place(scope, rule->place);
        if (rule->place == KW_PLACE_RESULT) {
            more = true;
        } else if (rule->kind == KW_RULE_IN) {
            *place = kw_callbacks_divert_copy(domain, rule, *place);
        } else if (rule->kind == KW_RULE_OUT && *place) {
            prepare_shared(domain, rule->nested, fields_at(*place), held);
            more = true;
        }
    }
    return more;
}

static size_t size_of(const struct kw_detour *detour, const struct kw_rule *rule,
                      struct kw_call *call)
{
    if (rule->measure != KW_MEASURE_CALL)
        return kw_rule_size((struct kw_scope){.call = call}, rule);
    typedef uint32_t measurer(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    const uintptr_t *a = call->registers;
    return kw_scaled(rule, ((measurer *)detour->measurer)(a[0], a[1], a[2], a[3], a[4], a[5]));
}

/* With no size there can be no copy. The program then faults if it may not use the original. */
static inline void publish_result(const struct kw_detour *detour, const struct kw_rule *rule,
                                  struct kw_call *call)
{
    if (call->results[0] && !kw_size_is_unknown((struct kw_scope){.call = call}, rule))
        call->results[0] =
            kw_publish_result(detour->domain, rule, call->results[0], size_of(detour, rule, call));
}

static void publish_results(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    kw_each_rule (rule, domain, detour->rules) {
        uintptr_t *place = kw_place((struct kw_scope){.call = call}, rule->place);
        if (rule->place == KW_PLACE_RESULT)
            publish_result(detour, rule, call);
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

/* Arguments that lead into the mirror become their originals again. */
static void accept_copies(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    kw_each_rule (rule, domain, detour->rules) {
        if (rule->place == KW_PLACE_RESULT ||
            (rule->kind != KW_RULE_IN && rule->kind != KW_RULE_OWN))
            continue;
        uintptr_t *place = kw_place((struct kw_scope){.call = call}, rule->place);
        uintptr_t given = *place;
        *place = kw_original_of(domain, given);
        if (*place != given && rule->kind == KW_RULE_OWN)
            kw_take_back(domain, (struct kw_range){*place, size_of(detour, rule, call)});
    }
}

static __attribute__((noinline)) uintptr_t apply_rules(const struct kw_detour *detour,
                                                       struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    struct held_hooks held;
    held.count = held.pool_count = 0;
    accept_copies(detour, call);
    if (!came_from_outside(domain, call) ||
        !prepare(detour, (struct kw_scope){.call = call}, &held))
        return detour->target;
    kw_call_forward(call, detour->target, 0);
    while (held.pool_count)
        kw_pool_remove(&held.pools[--held.pool_count]);
    while (held.count) {
        const struct kw_held_hook *hook = &held.hooks[--held.count];
        kw_hook_restore(domain, hook->rule, hook->place, hook->value);
    }
    publish_results(detour, call);
    return 0;
}

static __attribute__((noinline)) uintptr_t call_for_result(const struct kw_detour *detour,
                                                           struct kw_call *call)
{
    if (!came_from_outside(detour->domain, call))
        return detour->target;
    kw_call_forward(call, detour->target, 0);
    publish_result(detour, detour->only, call);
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
