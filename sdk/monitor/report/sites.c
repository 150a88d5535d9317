/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/report/sites.h"

struct site {
    uint64_t key; /* 0 while the record is free. */
    uint64_t count;
    uintptr_t code;
    enum kw_cause cause;
    uint8_t domain; /* Its number plus one. */
};

/* Audit mode promises nothing, so these needn't be guarded. */
static KW_PLAIN struct site sites[KW_SITES];

/* Once the table is full, new sites share records, and go unreported. */
static struct site *site_for(uint64_t key)
{
    size_t at = key * 0x9e3779b97f4a7c15UL >> 32;
    for (size_t tries = 0; tries < KW_SITES; tries++, at++) {
        uint64_t found = __sync_val_compare_and_swap(&sites[at % KW_SITES].key, 0, key);
        if (!found || found == key)
            break;
    }
    return &sites[at % KW_SITES];
}

uint64_t kw_site_count(const struct kw_violation *violation)
{
    uint8_t domain = violation->domain ? violation->domain->number + 1 : 0;
    struct site *site =
        site_for(violation->code << 16 | (uint64_t)domain << 8 | (uint8_t)violation->cause);
    uint64_t count = __atomic_add_fetch(&site->count, 1, __ATOMIC_RELAXED);
    if (count == 1) {
        site->code = violation->code;
        site->cause = violation->cause;
        site->domain = domain;
    }
    return count;
}

struct kw_violation kw_site(size_t number)
{
    struct site site = sites[number];
    KW_COPIED();
    return (struct kw_violation){
        .cause = site.cause,
        .domain = site.domain ? &kw_fixed.domains[(site.domain - 1) % KW_MAX_DOMAINS] : NULL,
        .code = site.code,
        .count = site.count,
    };
}
