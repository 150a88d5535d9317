/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/calls.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/confined/in_place.h"
#include "sdk/monitor/outside/confined/lending.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/strands.h"
#include "sdk/monitor/outside/confined/strays.h"
#include "sdk/monitor/outside/confined/system.h"
#include "sdk/monitor/report/report.h"

#include <linux/prctl.h>

#define MAX_SLOTS 8192

/* The library can write all of its domain, so nothing here is kept there, or believed from there.
 */
static KW_PLAIN bool free_slots[KW_MAX_DOMAINS][MAX_SLOTS];
static KW_PLAIN uint32_t slots_made[KW_MAX_DOMAINS];

/* By detour. Its number can pass to another function. */
static KW_PLAIN struct learnt {
    uintptr_t target;
    uintptr_t resolved; /* What an IFUNC's resolver gave. */
    struct kw_rules rules;
} learnt[KW_MAX_ENTRIES];

static bool claim(const struct kw_domain *domain, size_t slot)
{
    bool *free = &free_slots[domain->number][slot % MAX_SLOTS];
    return *free && __atomic_exchange_n(free, false, __ATOMIC_ACQUIRE);
}

static size_t claim_slot(const struct kw_domain *domain)
{
    uint64_t *hint = &kw_local.hints[domain->number];
    if (claim(domain, *hint))
        return *hint;
    for (size_t slot = 0; slot < slots_made[domain->number]; slot++) {
        if (claim(domain, slot))
            return *hint = slot;
    }
    long offset = kw_monitor(add_slot, .domain = domain->number);
    if (offset < 0)
        kw_gate_fault(domain, "ran out of stacks");
    __atomic_add_fetch(&slots_made[domain->number], 1, __ATOMIC_RELAXED);
    return *hint = (size_t)offset >> KW_SLOT_SHIFT;
}

/* While "fenced" is set, the kernel turns each call from outside the monitor's code into a SIGSYS.
 */
static void start_fence(const struct kw_domain *domain)
{
    long result = kw_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON,
                             __ehdr_start, kw_stubs_start - __ehdr_start, &kw_local.fenced);
    if (kw_failed(result))
        kw_refuse("can't stop the system calls of confined domain \"%s\": Syscall User Dispatch "
                  "(Linux 5.11): %s",
                  domain->rule->name, kw_error_text(result));
    kw_local.has_fence = true;
}

static void begin(struct kw_crossing *crossing, struct kw_strand *strand)
{
    kw_crossing_begin(crossing, strand->domain, claim_slot(strand->domain));
    crossing->strand = strand;
    strand->local = &kw_local;
    strand->programs_pointer = (uintptr_t)__builtin_thread_pointer();
}

static void enter(const struct kw_crossing *crossing, struct kw_call *call, uintptr_t target)
{
    const struct kw_domain *domain = crossing->domain;
    uintptr_t end = domain->stacks.start + ((crossing->slot + 1) << domain->stack_shift);
    if (!kw_local.has_fence)
        start_fence(domain);
    kw_confined_gate(call, target, end - KW_WIDE_ARGUMENTS - KW_NARROW_ARGUMENTS, crossing->strand);
}

static void finish(struct kw_crossing *crossing)
{
    uintptr_t busiest = 0;
    size_t steps = crossing->has_lent ? kw_end_loans_of(crossing, &busiest) : 0;
    if (steps)
        kw_note_busy(crossing, busiest, steps);
    __atomic_store_n(&free_slots[crossing->domain->number][crossing->slot % MAX_SLOTS], true,
                     __ATOMIC_RELEASE);
}

uintptr_t kw_confined_run(struct kw_strand *strand, struct kw_call *call, uintptr_t target)
{
    static const uintptr_t none[KW_STACK_WORDS];
    struct kw_crossing crossing;
    call->stack = (uintptr_t *)none;
    begin(&crossing, strand);
    enter(&crossing, call, target);
    kw_crossing_end(&crossing);
    finish(&crossing);
    return call->results[0];
}

void kw_confined_abandon(struct kw_crossing *crossing)
{
    if (crossing->lending)
        kw_lending_end(crossing->lending, NULL);
    finish(crossing);
}

static struct learnt *learnt_of(const struct kw_detour *detour)
{
    struct learnt *known = &learnt[detour - kw_detours];
    if (known->target != detour->target)
        *known = (struct learnt){.target = detour->target};
    return known;
}

void kw_describe_method(uintptr_t pointer, const struct kw_rule *callback)
{
    const struct kw_detour *detour = kw_detour_at(kw_gate_behind(pointer));
    if (detour && detour->role == KW_ROLE_CONFINED && !detour->rules.count)
        learnt_of(detour)->rules = callback->nested;
}

static uintptr_t target_of(const struct kw_detour *detour)
{
    if (!(detour->target & KW_UNRESOLVED))
        return detour->target;
    struct learnt *known = learnt_of(detour);
    if (!known->resolved)
        known->resolved = kw_runtime_run(detour->domain, detour->target ^ KW_UNRESOLVED, 0, 0);
    return known->resolved;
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

static void call_in(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    if (detour->role == KW_ROLE_BARRED)
        report_barred(detour, call);
    if (!kw_local.error)
        kw_local.error = kw_libc.errno_location();
    int error = *kw_local.error;
    struct kw_strand *strand = kw_own_strand(domain);
    uintptr_t target = target_of(detour);
    kw_runtime_refresh(domain);

    struct kw_crossing crossing;
    struct kw_lending lending;
    begin(&crossing, strand);
    kw_lending_begin(&lending, &crossing, detour,
                     detour->rules.count ? detour->rules : learnt_of(detour)->rules, call);
    if (strand->error)
        *strand->error = error;
    enter(&crossing, call, target);
    error = strand->error ? *strand->error : error;
    kw_lending_end(&lending, call);
    kw_crossing_end(&crossing);
    finish(&crossing);
    *kw_local.error = error;
}

const struct kw_detour *kw_detour_selected(uint64_t selector)
{
    size_t number = (uint32_t)selector & ~KW_CALLED_OUT;
    if (number >= kw_detour_count || kw_detours[number].role == KW_ROLE_FREE)
        kw_gate_misused();
    return &kw_detours[number];
}

/* Inside, thread-local storage is the runtime's, so that part uses none. */
uintptr_t kw_confined_detour(const struct kw_detour *detour, struct kw_call *call)
{
    uint32_t mark = kw_runtime_mark();
    bool is_callback = detour->role == KW_ROLE_CALLBACK;
    if (mark && mark != detour->domain->number + 1U)
        kw_gate_fault(detour->domain, "was called by another confined library");
    if (mark && is_callback) {
        kw_confined_leave(call, KW_LEFT_FOR_CALLBACK);
        return 0;
    }
    if (mark && (detour->target & KW_UNRESOLVED))
        return ((uintptr_t(*)(void))(detour->target ^ KW_UNRESOLVED))();
    if (mark || is_callback)
        return detour->target;
    const struct kw_domain *caller = kw_current_domain();
    if (caller)
        kw_call_forward(call, caller->callout, (uintptr_t)kw_call_hold);
    else
        call_in(detour, call);
    return 0;
}

static void call_back(struct kw_crossing *crossing, struct kw_call *held)
{
    const struct kw_domain *domain = crossing->domain;
    int *librarys_error = crossing->strand->error;
    struct kw_call call;
    uintptr_t arguments[KW_MAX_ARGUMENTS];
    kw_copy_bytes(&call, held, sizeof(call));
    const struct kw_detour *detour = kw_detour_selected(call.selector);
    if (detour->role != KW_ROLE_CALLBACK || detour->domain != domain ||
        !kw_in_arena(domain, (struct kw_range){(uintptr_t)call.stack, KW_NARROW_ARGUMENTS}))
        kw_gate_fault(domain, "misused a gate");
    kw_arguments_of(&call, arguments);
    call.stack = arguments + KW_CALL_REGISTERS;

    kw_lending_pause(crossing, detour, arguments);
    for (size_t i = 0; i < KW_CALL_REGISTERS; i++)
        call.registers[i] = arguments[i];
    if (librarys_error && kw_local.error)
        *kw_local.error = *librarys_error;
    if (kw_call_catching(&call, detour->target, 0).exception)
        kw_crash("an exception or a cancellation can't cross confined domain \"%s\"",
                 domain->rule->name);
    int error = kw_local.error ? *kw_local.error : 0;
    kw_lending_resume(crossing, detour, arguments, call.results);
    kw_runtime_refresh(domain);
    if (librarys_error)
        *librarys_error = error;
    kw_call_take_results(held, &call);
}

struct kw_strand *kw_confined_left(void *held, long reason)
{
    struct kw_crossing *crossing = kw_local.crossing;
    const struct kw_domain *domain = crossing->domain;
    if (!kw_in_arena(domain, (struct kw_range){(uintptr_t)held, sizeof(struct kw_call)}))
        kw_gate_fault(domain, "left its stack");
    if (reason == KW_LEFT_FOR_CALLBACK)
        call_back(crossing, held);
    else if (!kw_serve_runtime(crossing, held, reason == KW_LEFT_FOR_BAD_ADDRESS))
        return NULL;
    if (!kw_local.has_fence) /* There has been a fork. */
        start_fence(domain);
    return crossing->strand;
}
