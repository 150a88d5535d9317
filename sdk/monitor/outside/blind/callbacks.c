/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/blind/callbacks.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/stubs.h"
#include "sdk/monitor/outside/blind/outward.h"
#include "sdk/monitor/outside/blind/things.h"
#include "sdk/monitor/outside/confined/instance.h"
#include "sdk/monitor/outside/confined/runtime.h"

static bool was_given(const struct kw_passage *passage, const struct kw_detour *callback)
{
    uintptr_t stub = kw_stub_in(KW_DETOUR_ROW, (size_t)(callback - kw_detours));
    for (size_t i = 0; i < passage->callbacks.count; i++) {
        if (passage->callbacks.items[i] == stub)
            return true;
    }
    return passage->subject && kw_tag_find(passage->subject, stub);
}

/* The library has no say in which. */
static uintptr_t context_of(const struct kw_passage *passage, size_t number)
{
    kw_each_rule (rule, passage->crossing.domain, passage->detour->rules) {
        if (rule->kind == KW_RULE_CONTEXT && rule->constant == number)
            return passage->arguments[rule->place];
    }
    return passage->subject ? passage->subject->contexts[number] : 0;
}

static uintptr_t argument_out(const struct kw_spot *spot, const struct kw_rule *rule,
                              uintptr_t value)
{
    const struct kw_passage *passage = spot->passage;
    switch (rule->kind) {
    case KW_RULE_NUMBER:
        return kw_number_out(spot, rule, value);
    case KW_RULE_RAW:
        return value;
    case KW_RULE_CONTEXT:
        return context_of(passage, rule->constant);
    case KW_RULE_HANDLE:
        if (!passage->subject || passage->subject->inside != value)
            kw_refuse_at(spot, rule, "handed back another handle than it was called with");
        return (uintptr_t)passage->subject;
    case KW_RULE_SAME:
        return kw_lent_as(spot, rule, value);
    case KW_RULE_OUT: {
        /* It could still hold what an earlier callback was handed. */
        size_t size = kw_bytes_inside(spot, rule, value).size;
        return (uintptr_t)memset(kw_spare_take(spot, rule, size), 0, size);
    }
    case KW_RULE_OWN: {
        uintptr_t copy = kw_show(spot, rule, value, KW_AS_GIFT);
        kw_runtime_resize(spot->values.domain, value, 0);
        return copy;
    }
    default:
        return kw_show(spot, rule, value, KW_FOR_NOW);
    }
}

static void call_outside(struct kw_passage *passage, const struct kw_detour *callback,
                         struct kw_call *call)
{
    const struct kw_domain *domain = callback->domain;
    passage->has_effects = true;
    passage->is_held = false;
    kw_instance_release(domain);
    if (kw_call_catching(call, callback->target, 0).exception)
        kw_crash("an exception or a cancellation can't cross confined domain \"%s\"",
                 domain->rule->name);
    passage->is_held = kw_instance_hold(domain);
    if (!passage->is_held || passage->instance != kw_runtimes[domain->number].instance)
        kw_escape(&passage->crossing);
}

void kw_blind_call_back(struct kw_crossing *crossing, const struct kw_detour *callback,
                        struct kw_call *call)
{
    const struct kw_domain *domain = crossing->domain;
    struct kw_passage *passage = crossing->passage;
    if (!passage || !was_given(passage, callback))
        kw_stop_for(domain, "called a function that it was not given");
    uintptr_t raw[KW_MAX_ARGUMENTS], checked[KW_MAX_ARGUMENTS] = {0};
    memcpy(raw, call->registers, sizeof(call->registers));
    memcpy(raw + KW_CALL_REGISTERS, call->stack, KW_NARROW_ARGUMENTS);
    KW_COPIED();

    struct kw_spare mark = passage->spare;
    size_t gifts = passage->gifts.count;
    struct kw_spot spot = {passage, {domain, raw, 0, 0}, NULL};
    /* An outer callback, if there is one, still has the strings that it was given. */
    size_t strings = crossing->strings;
    crossing->strings = 0;
    kw_each_rule (rule, domain, callback->rules) {
        spot.argument = rule;
        if (rule->place == KW_PLACE_RESULT || rule->kind == KW_RULE_FLOAT ||
            !kw_applies(&spot.values, rule))
            continue;
        kw_expect(&spot, rule);
        checked[rule->place] = argument_out(&spot, rule, raw[rule->place]);
    }
    if (kw_has_failed(domain))
        kw_escape(crossing);
    passage->gifts.count = gifts;
    memcpy(call->registers, checked, sizeof(call->registers));
    call->stack = checked + KW_CALL_REGISTERS;
    call->rax = 0;
    call_outside(passage, callback, call);

    uintptr_t result = 0;
    kw_each_rule (rule, domain, callback->rules) {
        spot.argument = rule;
        if (rule->place == KW_PLACE_RESULT && rule->kind != KW_RULE_VOID)
            result = rule->kind == KW_RULE_NUMBER ? kw_narrowed(passage, rule, call->results[0])
                                                  : call->results[0];
        if (rule->kind == KW_RULE_OUT && kw_applies(&spot.values, rule))
            kw_copy_bytes((void *)raw[rule->place], (const void *)checked[rule->place],
                          kw_bytes_inside(&spot, rule, raw[rule->place]).size);
    }
    crossing->strings = strings;
    kw_spare_return(passage, mark);
    call->results[0] = result;
    call->results[1] = 0;
    kw_scrub_vectors();
}
