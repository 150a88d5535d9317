/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/detours.h"

#include "sdk/monitor/lookup/stubs.h"

#define BUCKETS (2UL * KW_MAX_ENTRIES)

struct kw_detour kw_detours[KW_MAX_ENTRIES];
const struct kw_detour *const kw_detour_table = kw_detours; /* For hold.S. */
size_t kw_detour_count;
/* Open addressing with no deletion, so readers need no lock. */
static uint16_t buckets[BUCKETS];

uint16_t *kw_detour_bucket(const struct kw_detour *wanted)
{
    for (size_t at = wanted->target / 16;; at++) {
        uint16_t *bucket = &buckets[at % BUCKETS];
        uint16_t number = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
        if (!number)
            return bucket;
        const struct kw_detour *detour = &kw_detours[number - 1];
        if (detour->target == wanted->target && detour->domain == wanted->domain &&
            detour->rules.first == wanted->rules.first &&
            detour->rules.count == wanted->rules.count)
            return bucket;
    }
}

uintptr_t kw_detour_find(const struct kw_detour *detour)
{
    uint16_t number = *kw_detour_bucket(detour);
    return number ? kw_stub_in(KW_DETOUR_ROW, number - 1U) : 0;
}

const struct kw_detour *kw_detour_at(uintptr_t stub)
{
    size_t number = kw_stub_number(KW_DETOUR_ROW, stub);
    return number < kw_detour_count ? &kw_detours[number] : NULL;
}
