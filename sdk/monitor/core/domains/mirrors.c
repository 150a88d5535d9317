/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/mirrors.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/lookup/mirror.h"
#include "sdk/monitor/memory/zone.h"
#include "sdk/monitor/report/report.h"

/* The program may write past the size that a rule gives, and must not reach another mapping. */
#define GUARD (64UL << 10)

void kw_mirrors_start_up(void)
{
    uintptr_t start = kw_fixed.zone.start;
    kw_each_domain (domain) {
        if (!kw_has_mirror(domain))
            continue;
        start = (start - domain->arena.size - 2 * KW_MIRROR_CHUNK) & -KW_MIRROR_CHUNK;
        kw_pairs[domain->number][0] = (struct kw_pair){domain->arena, start};
    }
}

static void advise(struct kw_range copy)
{
    kw_syscall(SYS_madvise, copy.start, copy.size, MADV_DONTDUMP);
    kw_syscall(SYS_madvise, copy.start, copy.size, MADV_NOHUGEPAGE);
}

bool kw_mirror_map(uintptr_t address)
{
    kw_each_domain (domain) {
        const struct kw_pair *pair = kw_pairs[domain->number];
        if (address - pair->copy >= pair->original.size)
            continue;
        struct kw_range chunk = {address & -KW_MIRROR_CHUNK, KW_MIRROR_CHUNK};
        long result = kw_map_at(chunk, PROT_READ | PROT_WRITE);
        /* Another thread may have come first. */
        if (result == -EEXIST)
            return kw_readable(address);
        if (kw_failed(result))
            kw_crash("has no room for a copy of what domain \"%s\" returned: %s",
                     domain->rule->name, kw_error_text(result));
        advise(chunk);
        return true;
    }
    return false;
}

long kw_mirror_add_data(const struct kw_domain *domain, struct kw_range data)
{
    struct kw_pair *pair = kw_pairs[domain->number];
    const struct kw_pair *end = pair + KW_COUNT(kw_pairs[0]);
    if (!pair->copy || !data.size)
        return 0;
    while (pair < end && pair->original.size)
        pair++;
    long start = pair < end ? kw_map_anonymous(data.size + GUARD, PROT_NONE) : -ENOMEM;
    if (kw_failed(kw_outside_zone(start, data.size + GUARD)))
        return start;
    struct kw_range copy = {(uintptr_t)start, data.size};
    advise(copy);
    *pair = (struct kw_pair){{data.start, 0}, copy.start};
    __atomic_store_n(&pair->original.size, data.size, __ATOMIC_RELEASE);
    return kw_mprotect(copy, PROT_READ | PROT_WRITE);
}

void kw_mirror_drop_data(const struct kw_domain *domain, struct kw_range data)
{
    kw_each_pair (pair, domain) {
        if (pair->original.size && pair->original.start == data.start) {
            pair->original.size = 0;
            kw_unmap((struct kw_range){pair->copy, data.size + GUARD});
        }
    }
}
