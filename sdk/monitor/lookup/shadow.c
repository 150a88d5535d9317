/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/shadow.h"

uint32_t kw_shadow_chunks[KW_SHADOW_PLACES];
size_t kw_shadow_covered;

/* A domain that can reach level full runs no covered code of its own, and lends its key to none. */
const struct kw_domain *kw_shadow_owner(uintptr_t word)
{
    kw_each_domain (domain) {
        int kind = domain->rule->kind;
        bool shares_libc = kind == KW_KIND_PROTECT || kind == KW_KIND_CONFINE ||
                           (kind == KW_KIND_SDK && !domain->rule->libraries.count);
        if (shares_libc && domain->pkey && kw_contains(domain->arena, word))
            return domain;
    }
    return NULL;
}

uint32_t *kw_shadow_place(uintptr_t address)
{
    size_t chunk = address / KW_SHADOW_CHUNK;
    /* Neighbours stay together, so that few of the set's pages are touched. */
    for (size_t at = (chunk / 16 * 0x9e3779b97f4a7c15UL >> 32) * 16 + chunk % 16;; at++) {
        uint32_t *place = &kw_shadow_chunks[at % KW_SHADOW_PLACES];
        uint32_t found = __atomic_load_n(place, __ATOMIC_ACQUIRE);
        if (!found || found == chunk)
            return place;
    }
}

bool kw_overlaps_shadow(struct kw_range range)
{
    size_t first = range.start / KW_SHADOW_CHUNK;
    size_t count = range.size ? (kw_end(range) - 1) / KW_SHADOW_CHUNK - first + 1 : 0;
    for (size_t i = 0; i < kw_min(count, KW_SHADOW_PLACES); i++) {
        uint32_t chunk = count < KW_SHADOW_PLACES ? *kw_shadow_place((first + i) * KW_SHADOW_CHUNK)
                                                  : kw_shadow_chunks[i];
        if (chunk && chunk - first < count)
            return true;
    }
    return false;
}
