/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/calls.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/blind/callbacks.h"
#include "sdk/monitor/outside/blind/calls.h"
#include "sdk/monitor/outside/confined/entering.h"
#include "sdk/monitor/outside/confined/in_place.h"
#include "sdk/monitor/outside/confined/instance.h"
#include "sdk/monitor/outside/confined/lending.h"
#include "sdk/monitor/outside/confined/methods.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/strands.h"
#include "sdk/monitor/outside/confined/strays.h"
#include "sdk/monitor/outside/confined/system.h"

static void finish(struct kw_crossing *crossing)
{
    uintptr_t busiest = 0;
    size_t steps = crossing->has_lent ? kw_end_loans_of(crossing, &busiest) : 0;
    if (steps)
        kw_note_busy(crossing, busiest, steps);
    kw_confined_finish(crossing);
}

void kw_confined_abandon(struct kw_crossing *crossing)
{
    if (crossing->lending)
        kw_lending_end(crossing->lending, NULL);
    if (kw_is_blind(crossing->domain))
        kw_blind_abandon(crossing);
    finish(crossing);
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

static void lend_and_call(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    int error = *kw_local.error;
    struct kw_strand *strand = kw_own_strand(domain);
    uintptr_t target = kw_target_of(detour);
    kw_runtime_refresh(domain);

    struct kw_crossing crossing;
    struct kw_lending lending;
    kw_confined_begin(&crossing, strand);
    crossing.function = detour->name;
    kw_lending_begin(&lending, &crossing, detour, kw_rules_for(detour), call);
    if (strand->error)
        *strand->error = error;
    kw_confined_enter(&crossing, call, target);
    error = strand->error ? *strand->error : error;
    kw_lending_end(&lending, call);
    kw_crossing_end(&crossing);
    finish(&crossing);
    *kw_local.error = error;
}

void kw_confined_call(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *caller = kw_current_domain();
    if (caller) {
        kw_call_forward(call, caller->callout, (uintptr_t)kw_call_hold);
        return;
    }
    if (detour->role == KW_ROLE_BARRED)
        report_barred(detour, call);
    if (!kw_local.error)
        kw_local.error = kw_libc.errno_location();
    if (kw_is_blind(detour->domain))
        kw_blind_call(detour, call);
    else
        lend_and_call(detour, call);
}

const struct kw_detour *kw_detour_selected(uint64_t selector)
{
    size_t number = (uint32_t)selector & ~KW_CALLED_OUT;
    if (number >= kw_detour_count || kw_detours[number].role == KW_ROLE_FREE)
        kw_gate_misused();
    return &kw_detours[number];
}

static void call_back(struct kw_crossing *crossing, const struct kw_detour *detour,
                      struct kw_call *call)
{
    const struct kw_domain *domain = crossing->domain;
    int *librarys_error = crossing->strand->error;
    bool is_plain = !detour->rules.count && !(crossing->lending && crossing->lending->is_watched);
    uintptr_t arguments[KW_MAX_ARGUMENTS];
    if (!is_plain) {
        kw_arguments_of(call, arguments);
        call->stack = arguments + KW_CALL_REGISTERS;
        kw_lending_pause(crossing, detour, arguments);
        for (size_t i = 0; i < KW_CALL_REGISTERS; i++)
            call->registers[i] = arguments[i];
    }
    if (librarys_error && kw_local.error)
        *kw_local.error = *librarys_error;
    if (kw_call_catching(call, detour->target, 0).exception)
        kw_crash("an exception or a cancellation can't cross confined domain \"%s\"",
                 domain->rule->name);
    int error = kw_local.error ? *kw_local.error : 0;
    if (!is_plain)
        kw_lending_resume(crossing, detour, arguments, call->results);
    kw_runtime_refresh(domain);
    if (librarys_error)
        *librarys_error = error;
    kw_give_vectors(call);
}

/* The library has called one of its own functions, by a pointer that the program gave it. */
static __attribute__((noinline)) uintptr_t own_function(const struct kw_detour *detour)
{
    _Alignas(16) char vectors[512];
    __asm__ volatile("fxsave64 %0" : "=m"(vectors));
    uintptr_t target = kw_target_of(detour);
    __asm__ volatile("fxrstor64 %0" : : "m"(vectors));
    return target;
}

static void serve_call(struct kw_crossing *crossing, struct kw_held_call *held)
{
    const struct kw_domain *domain = crossing->domain;
    size_t number = (uint32_t)KW_ONCE(held->selector);
    const struct kw_detour *detour = &kw_detours[number % KW_MAX_ENTRIES];
    bool is_blind = crossing->strand->is_blind;
    if (number >= kw_detour_count || detour->domain != domain || detour->role == KW_ROLE_FREE ||
        (is_blind && detour->role != KW_ROLE_CALLBACK))
        kw_stop_for(domain, "called a function that it was not given");
    if (detour->role != KW_ROLE_CALLBACK) {
        held->selector = own_function(detour);
        return;
    }
    struct kw_call call;
    kw_take_vectors(&call);
#pragma GCC unroll 6
    for (size_t i = 0; i < KW_CALL_REGISTERS; i++)
        call.registers[i] = held->registers[i];
    call.rax = held->rax;
    call.selector = 0;
    call.stack = held->stack;
    (is_blind ? kw_blind_call_back : call_back)(crossing, detour, &call);
    held->rax = call.results[0];
    held->registers[2] = call.results[1];
    held->selector = 0;
}

struct kw_strand *kw_confined_left(void *held, long reason)
{
    struct kw_crossing *crossing = kw_local.crossing;
    const struct kw_domain *domain = crossing->domain;
    if (!kw_in_arena(domain, (struct kw_range){(uintptr_t)held, sizeof(struct kw_held_call)}))
        kw_stop_for(domain, "left its stack");
    if (reason == KW_LEFT_FOR_CALL)
        serve_call(crossing, held);
    else if (!kw_serve_runtime(crossing, held))
        return NULL;
    if (kw_has_failed(domain))
        kw_escape(crossing);
    if (!kw_local.has_fence) /* There has been a fork. */
        kw_fence_start(domain);
    return crossing->strand;
}
