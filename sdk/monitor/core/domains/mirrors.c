/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/mirrors.h"

#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/lookup/mirror.h"

/* The program may write past the size that a rule gives, and must not reach another mapping. */
#define GUARD (64UL << 10)

static long map_pair(struct kw_pair *pair, struct kw_range original)
{
    long copy = kw_map_anonymous(original.size + GUARD, PROT_NONE);
    if (kw_failed(copy))
        return copy;
    long result =
        kw_mprotect((struct kw_range){(uintptr_t)copy, original.size}, PROT_READ | PROT_WRITE);
    if (kw_failed(result))
        return result;
    kw_syscall(SYS_madvise, copy, original.size, MADV_DONTDUMP);
    kw_syscall(SYS_madvise, copy, original.size, MADV_NOHUGEPAGE);
    *pair = (struct kw_pair){original, (uintptr_t)copy};
    return 0;
}

long kw_mirror_create(const struct kw_domain *domain)
{
    const struct kw_profile *profile = kw_profile_of(domain);
    struct kw_pair *first = kw_pairs[domain->number];
    return profile && profile->rule_count && !first->copy ? map_pair(first, domain->arena) : 0;
}

long kw_mirror_add_data(const struct kw_domain *domain, struct kw_range data)
{
    struct kw_pair *pair = kw_pairs[domain->number];
    const struct kw_pair *end = pair + KW_COUNT(kw_pairs[0]);
    if (!pair->copy || !data.size)
        return 0;
    while (pair < end && pair->copy && !kw_overlaps(pair->original, data))
        pair++;
    if (pair == end)
        return -ENOMEM;
    if (pair->copy)
        kw_unmap((struct kw_range){pair->copy, pair->original.size + GUARD});
    return map_pair(pair, data);
}
