/* SPDX-License-Identifier: Apache-2.0 */
/* The library can write all of its domain, so nothing here is kept there, or believed from there.
 */
#include "sdk/monitor/outside/confine.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/fence.h"
#include "sdk/monitor/report/report.h"

#define MAX_SLOTS 8192

/* Whether each stack exists and is free. */
static KW_PLAIN bool free_slots[KW_MAX_DOMAINS][MAX_SLOTS];
static KW_PLAIN uint32_t slots_made[KW_MAX_DOMAINS];

static bool claim(const struct kw_domain *domain, size_t slot)
{
    bool *free = &free_slots[domain->number][slot % MAX_SLOTS];
    return *free && __atomic_exchange_n(free, false, __ATOMIC_ACQUIRE);
}

void kw_confined_release(const struct kw_domain *domain, size_t slot)
{
    __atomic_store_n(&free_slots[domain->number][slot % MAX_SLOTS], true, __ATOMIC_RELEASE);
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

void kw_confined_enter(const struct kw_domain *domain, struct kw_call *call, uintptr_t target,
                       struct kw_copies *copies)
{
    struct kw_crossing crossing;
    kw_fence_start(domain);
    size_t slot = claim_slot(domain);
    uintptr_t end = domain->stacks.start + ((slot + 1) << domain->stack_shift);
    kw_crossing_begin(&crossing, domain, slot);
    crossing.copies = copies;
    kw_confined_gate(call, target, end - KW_WIDE_ARGUMENTS - KW_NARROW_ARGUMENTS,
                     kw_lowerings[domain->number]);
    kw_crossing_end(&crossing);
    kw_confined_release(domain, slot);
}

/* The part of kw_confined_run() that follows a protect domain's callout. */
static uintptr_t run_outside(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                             uintptr_t b, uintptr_t c, uintptr_t d)
{
    static const uintptr_t none[KW_STACK_WORDS];
    struct kw_call call;
    call.registers[0] = a;
    call.registers[1] = b;
    call.registers[2] = c;
    call.registers[3] = d;
    call.stack = (uintptr_t *)none;
    kw_confined_enter(domain, &call, function, NULL);
    return call.results[0];
}

const struct kw_domain *kw_calling_domain(void)
{
    const struct kw_domain *caller = kw_current_domain();
    if (kw_is_confined(caller))
        kw_gate_fault(caller, "called another domain from a confined library");
    return caller;
}

uintptr_t kw_confined_run(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                          uintptr_t b, uintptr_t c, uintptr_t d)
{
    const struct kw_domain *caller = kw_calling_domain();
    if (!caller)
        return run_outside(domain, function, a, b, c, d);
    struct kw_call call = {.registers = {(uintptr_t)domain, function, a, b, c, d}};
    call.stack = call.registers;
    kw_call_forward(&call, caller->callout, (uintptr_t)run_outside);
    return call.results[0];
}
