/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/pages.h"

#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/lookup/protected.h"

#define SYS_MSEAL 462

long kw_register_pages(struct kw_range range, const struct kw_domain *owner, const char *name)
{
    size_t at = 0;
    while (at < kw_protected_count && kw_protected[at].range.size)
        at++;
    if (at == KW_COUNT(kw_protected))
        return -ENOMEM;
    /* Other threads are reading, and pass over an empty record. */
    kw_protected[at] = (struct kw_protected){{range.start, 0}, owner, name};
    __atomic_store_n(&kw_protected[at].range.size, range.size, __ATOMIC_RELEASE);
    kw_protected_count = kw_max(kw_protected_count, at + 1);
    return 0;
}

void kw_forget_pages(struct kw_range range)
{
    for (size_t i = 0; i < kw_protected_count; i++) {
        if (kw_protected[i].range.start == range.start)
            kw_protected[i].range.size = 0;
    }
}

static void require_known(struct kw_range range)
{
    if (range.size && (kw_is_outside((struct kw_range){range.start, 1}) ||
                       kw_is_outside((struct kw_range){kw_end(range) - 1, 1})))
        kw_refuse("the monitor was about to key pages at 0x%lx that it has no record of",
                  range.start);
}

long kw_key_pages(struct kw_range range, int protection, int pkey)
{
    require_known(range);
    return kw_fixed.back_end.protect(range, protection, pkey);
}

long kw_probe_seals(void)
{
    return kw_syscall(SYS_MSEAL, 0, 0, 0);
}

long kw_seal(struct kw_range range)
{
    if (!kw_fixed.sealed || !range.size)
        return 0;
    long result = kw_syscall(SYS_MSEAL, range.start, range.size, 0);
    /* Undoes any advice that was given while the pages were unsealed. Sealing allows these. */
    if (!kw_failed(result))
        result = kw_syscall(SYS_madvise, range.start, range.size, MADV_KEEPONFORK);
    return kw_failed(result) ? result
                             : kw_syscall(SYS_madvise, range.start, range.size, MADV_DOFORK);
}

long kw_enclose_pages(struct kw_range range, int pkey)
{
    long result = kw_syscall(SYS_madvise, range.start, range.size, MADV_DONTDUMP);
    return kw_failed(result) ? result : kw_key_pages(range, PROT_READ | PROT_WRITE, pkey);
}

/* No page is accessible before it has its key. */
long kw_map_pages(struct kw_range range, int pkey)
{
    long result = kw_map_at(range, PROT_NONE);
    if (kw_failed(result))
        return result;
    /* A huge page would make 2 MiB resident for each stack and table that is touched. */
    kw_syscall(SYS_madvise, range.start, range.size, MADV_NOHUGEPAGE);
    result = kw_enclose_pages(range, pkey);
    if (kw_failed(result))
        kw_unmap(range);
    return result;
}

long kw_commit_pages(struct kw_range range, int pkey)
{
    long result = kw_map_pages(range, pkey);
    return kw_failed(result) ? result : kw_seal(range);
}

long kw_commit_witness(uintptr_t page, int pkey)
{
    struct kw_range range = {page, KW_PAGE};
    long result = kw_map_pages(range, pkey);
    if (kw_failed(result))
        return result;
    /* A fork copies the page tables only of a mapping that has once been written. */
    *(volatile char *)page = 1;
    result = kw_syscall(SYS_madvise, page, KW_PAGE, MADV_DONTNEED);
    if (!kw_failed(result))
        result = kw_mprotect(range, PROT_READ);
    if (kw_failed(result))
        return result;
    (void)*(const volatile char *)page;
    return kw_seal(range);
}
