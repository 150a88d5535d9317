/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A domain's mirror is ordinary memory, with a place for every byte of the domain. What a library
 * hands to the program is copied to its place there. So a copy lasts as long as its original, needs
 * no freeing and no lock, and leads back to the original by a subtraction.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_MIRROR_H
#define KEYWALL_MONITOR_LOOKUP_MIRROR_H

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/profile.h"

struct kw_pair {
    struct kw_range original;
    uintptr_t copy;
};

/* The arena comes first. A pair whose library has gone has an empty original. */
extern struct kw_pair kw_pairs[KW_MAX_DOMAINS][1 + KW_MAX_DATA_RANGES];

#define kw_each_pair(pair, domain)                                                                 \
    for (struct kw_pair *pair = kw_pairs[(domain)->number];                                        \
         (pair) < kw_pairs[(domain)->number] + KW_COUNT(kw_pairs[0]) && (pair)->copy; (pair)++)

/* What an address in the mirror stands for. Any other address stays as it is. */
uintptr_t kw_original_of(const struct kw_domain *domain, uintptr_t address);

/* The arena's mirror is mapped in chunks, when they are first touched. */
#define KW_MIRROR_CHUNK (1UL << 20)

static inline bool kw_has_mirror(const struct kw_domain *domain)
{
    return kw_profile_of(domain) && kw_profile_of(domain)->rule_count;
}

#endif
