/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/runtime/snapshot.h"

#include "sdk/monitor/core/runtime/space.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/memory/pku.h"
#include "sdk/monitor/memory/zone.h"

#define DONTNEED_LOCKED 24

/* The copies lie in the program's memory, which a blind library can't touch. */
static struct snapshot {
    size_t count;
    struct page {
        uintptr_t address;
        char bytes[KW_PAGE];
    } * pages;
} snapshots[KW_MAX_DOMAINS];

bool kw_has_snapshot(const struct kw_domain *domain)
{
    return snapshots[domain->number].pages;
}

long kw_snapshot_take(const struct kw_domain *domain)
{
    struct snapshot *snapshot = &snapshots[domain->number];
    bool fails = domain->rule->flags & KW_DOMAIN_FAILS;
    if (snapshot->pages)
        return 0;
    struct kw_range ranges = kw_space_freeze(domain, fails);
    if (!ranges.size || !fails)
        return ranges.size ? 0 : -E2BIG;
    size_t most = 0;
    kw_each (const struct kw_range, range, ranges)
        most += range->size / KW_PAGE;
    long start = kw_map_anonymous(most * sizeof(struct page), PROT_READ | PROT_WRITE);
    if (kw_failed(kw_outside_zone(start, most * sizeof(struct page))))
        return -ENOMEM;
    kw_syscall(SYS_madvise, start, most * sizeof(struct page), MADV_NOHUGEPAGE);
    snapshot->pages = (struct page *)start;
    kw_each (const struct kw_range, range, ranges) {
        for (uintptr_t at = range->start; at < kw_end(*range); at += KW_PAGE) {
            if (!kw_pku_is_writable((struct kw_range){at, KW_PAGE}))
                continue;
            struct page *page = &snapshot->pages[snapshot->count++];
            page->address = at;
            kw_copy_bytes(page->bytes, (const void *)at, KW_PAGE);
        }
    }
    return snapshot->count ? 0 : -ENOSYS;
}

long kw_snapshot_restore(const struct kw_domain *domain)
{
    const struct snapshot *snapshot = &snapshots[domain->number];
    for (const struct page *page = snapshot->pages; page < snapshot->pages + snapshot->count;
         page++) {
        struct kw_range to = {KW_ONCE(page->address), KW_PAGE};
        if (kw_area_of(domain, to) == KW_AREAS)
            return -EFAULT;
        kw_copy_bytes((void *)to.start, page->bytes, to.size);
    }
    /* It gives ENOMEM for the stacks that were never mapped, and wipes the others. */
    long result = kw_syscall(SYS_madvise, domain->stacks.start, domain->stacks.size, MADV_DONTNEED);
    if (result == -EINVAL)
        result =
            kw_syscall(SYS_madvise, domain->stacks.start, domain->stacks.size, DONTNEED_LOCKED);
    return result == -ENOMEM ? 0 : result;
}
