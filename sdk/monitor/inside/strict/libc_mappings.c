/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A protected library's anonymous mappings, as sodium_malloc makes them. The kernel's would lie
 * outside the domain, so these are blocks of its heap, whose pages have the same rights for good.
 */
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/strict/api.h"
#include "sdk/monitor/inside/strict/exports.h"
#include "sdk/monitor/memory/heap.h"
#include "sdk/monitor/report/report.h"

#define HINTS (MAP_POPULATE | MAP_NORESERVE | MAP_STACK)

static long fail_with(int error)
{
    kw_own_slot()->error = error;
    return -1;
}

/* The word after a mapping holds its start, so that munmap can tell a whole one from a part. */
static uintptr_t *trailer(uintptr_t start, size_t size)
{
    return (uintptr_t *)(start + kw_page_up(size));
}

static long own_mmap(uintptr_t hint, size_t size, int protection, int flags)
{
    (void)hint;
    const struct kw_domain *domain = kw_self();
    if ((flags & ~HINTS) != (MAP_PRIVATE | MAP_ANONYMOUS) || protection != (PROT_READ | PROT_WRITE))
        return fail_with(ENOTSUP);
    if (!size || size > domain->heap.size)
        return fail_with(size ? ENOMEM : EINVAL);
    void *block = kw_heap_allocate_aligned(domain, KW_PAGE, kw_page_up(size) + sizeof(uintptr_t));
    if (!block)
        return fail_with(ENOMEM);
    memset(block, 0, kw_page_up(size));
    *trailer((uintptr_t)block, size) = (uintptr_t)block;
    return (long)block;
}

static int own_munmap(uintptr_t start, size_t size)
{
    const struct kw_domain *domain = kw_self();
    if (!kw_contains(domain->heap, start) || size > domain->heap.size ||
        kw_heap_block_size(domain, (void *)start) <= kw_page_up(size) ||
        *trailer(start, size) != start)
        kw_crash("code in domain \"%s\" passed munmap something other than a whole mapping",
                 domain->rule->name);
    kw_free((void *)start);
    return 0;
}

static long own_mprotect(uintptr_t start, size_t size, int protection)
{
    (void)size;
    bool is_so = protection == (PROT_READ | PROT_WRITE) && kw_contains(kw_self()->heap, start);
    return is_so ? 0 : fail_with(ENOTSUP);
}

/* A domain stays out of core files, whatever it asks. */
static long own_madvise(uintptr_t start, size_t size, int advice)
{
    (void)size;
    return advice == MADV_DONTDUMP && kw_contains(kw_self()->heap, start) ? 0 : fail_with(EINVAL);
}

const struct kw_export kw_mapping_exports[] = {
    KW_OWN(mmap), KW_EXPORT("mmap64", own_mmap), KW_OWN(munmap), KW_OWN(mprotect), KW_OWN(madvise),
    {NULL, NULL},
};
