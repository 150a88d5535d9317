/* SPDX-License-Identifier: Apache-2.0 */
/* Where every call to a detour arrives, with its caller's rights, and what happens to it outside.
 */
#include "sdk/monitor/base/call.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/inside/callbacks.h"
#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/inside/described.h"
#include "sdk/monitor/inside/mirror.h"
#include "sdk/monitor/lookup/detours.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/outside/buffers.h"
#include "sdk/monitor/outside/confine.h"
#include "sdk/monitor/outside/crossings.h"
#include "sdk/monitor/outside/fence.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

static inline const struct kw_detour *selected(uint64_t selector)
{
    size_t number = (uint32_t)selector & ~KW_CALLED_OUT;
    if (number >= kw_detour_count || kw_detours[number].role == KW_ROLE_FREE)
        kw_gate_misused();
    return &kw_detours[number];
}

static void report_barred(const struct kw_detour *detour, const struct kw_call *call)
{
    struct kw_violation violation = {
        .cause = KW_CAUSE_BARRED_CALL,
        .domain = detour->domain,
        .code = call->stack[-1],
        .detail = detour->name,
    };
    kw_violate(&violation, "called %s, which is no entry point of confined domain \"%s\" (%s),",
               detour->name, detour->domain->rule->name, kw_protected_library_name(detour->domain));
}

/* From the program to one of a confined library's symbols. */
static uintptr_t call_confined(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *caller = kw_calling_domain();
    if (caller) {
        kw_call_forward(call, caller->callout, (uintptr_t)kw_call_hold);
        return 0;
    }
    if (detour->role == KW_ROLE_BARRED)
        report_barred(detour, call);
    if (detour->rules.count)
        kw_call_with_buffers(detour, call);
    else
        kw_confined_enter(detour->domain, call, detour->target, NULL);
    return 0;
}

/* Here every rule is for bytes that the callback writes, and so they must be the library's. */
static void check_arguments(const struct kw_detour *detour, struct kw_scope scope)
{
    kw_each_rule (rule, detour->domain, detour->rules) {
        struct kw_range bytes = {*kw_place(scope, rule->place), kw_rule_size(scope, rule)};
        if (bytes.start && !kw_mirror_of(detour->domain, bytes))
            kw_gate_fault(detour->domain,
                          "asked a callback to write the program's memory, from a library");
    }
}

uintptr_t kw_confined_callback(const struct kw_call *held)
{
    struct kw_crossing *crossing = kw_local.crossing;
    const struct kw_domain *domain = crossing->domain;
    uintptr_t stack[KW_STACK_WORDS];
    struct kw_call *call = memcpy(&crossing->reply, held, sizeof(*held));
    const struct kw_detour *detour = selected(call->selector);
    if (detour->role != KW_ROLE_CALLBACK || detour->domain != domain ||
        !kw_contains(domain->stacks, (uintptr_t)call->stack))
        kw_gate_fault(domain, "misused a gate");
    call->stack = memcpy(stack, call->stack, sizeof(stack));
    check_arguments(detour, (struct kw_scope){.call = call});
    kw_publish_all(domain, detour->rules, (struct kw_scope){.call = call});
    if (kw_call_catching(call, detour->target, 0).exception)
        kw_crash("an exception or a cancellation can't cross confined domain \"%s\"",
                 domain->rule->name);
    kw_loans_settle(crossing);
    kw_fence_start(domain); /* The callback may have forked. */
    return kw_lowerings[domain->number];
}

/* The half of a protected library's callback that runs outside. */
static uintptr_t arrive(const struct kw_detour *detour, struct kw_call *call)
{
    struct kw_crossing crossing;
    kw_crossing_begin(&crossing, detour->domain, call->selector >> 32);
    struct kw_thrown caught = kw_call_catching(call, detour->target, 0);
    kw_loans_settle(&crossing);
    kw_crossing_end(&crossing);
    kw_thrown_outside = caught;
    return 0;
}

uintptr_t kw_detoured(struct kw_call *call)
{
    const struct kw_detour *detour = selected(call->selector);
    if (detour->role == KW_ROLE_PROTECTED)
        return kw_described_call(detour, call);
    bool inside = kw_contains(detour->domain->stacks, (uintptr_t)call);
    if (detour->role != KW_ROLE_CALLBACK)
        return inside ? detour->target : call_confined(detour, call);
    if (call->selector & KW_CALLED_OUT)
        return arrive(detour, call);
    return inside ? kw_callback_leave(detour, call) : detour->target;
}
