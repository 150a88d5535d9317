/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/entering.h"

#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/outside/confined/in_place.h"
#include "sdk/monitor/outside/confined/instance.h"

#define MAX_SLOTS 8192

/* The library can write all of its domain, so nothing here is kept there, or believed from there.
 */
static KW_PLAIN bool free_slots[KW_MAX_DOMAINS][MAX_SLOTS];
static KW_PLAIN uint32_t slots_made[KW_MAX_DOMAINS];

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

void kw_confined_begin(struct kw_crossing *crossing, struct kw_strand *strand)
{
    if (!kw_local.has_fence)
        kw_fence_start(strand->domain);
    kw_crossing_begin(crossing, strand->domain, claim_slot(strand->domain));
    crossing->strand = strand;
    strand->local = &kw_local;
    strand->fence = kw_local.fence;
    strand->programs_pointer = (uintptr_t)__builtin_thread_pointer();
}

void kw_confined_enter(const struct kw_crossing *crossing, struct kw_call *call, uintptr_t target)
{
    const struct kw_domain *domain = crossing->domain;
    uintptr_t end = domain->stacks.start + ((crossing->slot + 1) << domain->stack_shift);
    if (crossing->strand->is_blind)
        kw_scrub_vectors();
    kw_confined_gate(call, target, end - KW_WIDE_ARGUMENTS - KW_NARROW_ARGUMENTS, crossing->strand);
}

void kw_confined_finish(const struct kw_crossing *crossing)
{
    __atomic_store_n(&free_slots[crossing->domain->number][crossing->slot % MAX_SLOTS], true,
                     __ATOMIC_RELEASE);
}

uintptr_t kw_confined_run(struct kw_strand *strand, struct kw_call *call, uintptr_t target)
{
    static const uintptr_t none[KW_STACK_WORDS];
    struct kw_crossing crossing;
    if (!strand)
        return 0;
    call->stack = (uintptr_t *)none;
    kw_confined_begin(&crossing, strand);
    if (__builtin_setjmp(crossing.escape))
        call->results[0] = 0;
    else
        kw_confined_enter(&crossing, call, target);
    kw_crossing_end(&crossing);
    if (crossing.has_lent)
        kw_end_loans_of(&crossing, &(uintptr_t){0});
    kw_confined_finish(&crossing);
    return call->results[0];
}
