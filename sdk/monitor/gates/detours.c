/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/gates/detours.h"

#include "sdk/monitor/domains/callbacks.h"
#include "sdk/monitor/domains/confine.h"
#include "sdk/monitor/domains/described.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/report.h"

#define BUCKETS (2UL * KW_MAX_ENTRIES)

static struct kw_detour detours[KW_MAX_ENTRIES];
const struct kw_detour *const kw_detour_table = detours; /* For call.S. */
static size_t used;
/* A detour's number plus one. Open addressing with no deletion, so readers need no lock. */
static uint16_t buckets[BUCKETS];

static uint16_t *bucket_for(const struct kw_detour *wanted)
{
    for (size_t at = wanted->target / 16;; at++) {
        uint16_t *bucket = &buckets[at % BUCKETS];
        uint16_t number = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
        if (!number)
            return bucket;
        const struct kw_detour *detour = &detours[number - 1];
        if (detour->target == wanted->target && detour->domain == wanted->domain &&
            detour->role == wanted->role && detour->rules.first == wanted->rules.first &&
            detour->rules.count == wanted->rules.count)
            return bucket;
    }
}

uintptr_t kw_detour_find(const struct kw_detour *detour)
{
    uint16_t number = *bucket_for(detour);
    return number ? kw_detour_stub(number - 1U) : 0;
}

long kw_detour_add(const struct kw_detour *detour)
{
    uint16_t *bucket = bucket_for(detour);
    if (!*bucket && used == KW_MAX_ENTRIES)
        return -E2BIG;
    size_t number = *bucket ? *bucket - 1U : used++;
    detours[number] = *detour;
    /* Another thread may find a callback's detour, and call it, at once. */
    long result = detour->role == KW_ROLE_CALLBACK ? kw_detours_finish() : 0;
    if (kw_failed(result))
        return result;
    __atomic_store_n(bucket, (uint16_t)(number + 1), __ATOMIC_RELEASE);
    return (long)kw_detour_stub(number);
}

long kw_detours_finish(void)
{
    return kw_detour_stubs_make(used);
}

const struct kw_detour *kw_detour_at(uintptr_t stub)
{
    size_t number = kw_detour_stub_number(stub);
    return number < used ? &detours[number] : NULL;
}

inline const struct kw_detour *kw_detour_selected(uint64_t selector)
{
    size_t number = (uint32_t)selector & ~KW_CALLED_OUT;
    if (number >= used)
        kw_fault(&(struct kw_violation){.cause = KW_CAUSE_GATE, .detail = "misused a gate"},
                 "misused a gate");
    return &detours[number];
}

uintptr_t kw_detoured(struct kw_call *call)
{
    const struct kw_detour *detour = kw_detour_selected(call->selector);
    if (detour->role == KW_ROLE_PROTECTED)
        return kw_described_call(detour, call);
    bool inside = kw_contains(detour->domain->stacks, (uintptr_t)call);
    if (detour->role != KW_ROLE_CALLBACK)
        return inside ? detour->target : kw_confined_call(detour, call);
    if (call->selector & KW_CALLED_OUT)
        return kw_callback_arrive(detour, call);
    return inside ? kw_callback_leave(detour, call) : detour->target;
}
