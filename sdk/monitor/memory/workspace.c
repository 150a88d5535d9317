/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/workspace.h"

#include "sdk/abi/hook_calls.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/zone.h"

#define SCRATCH_SIZE (1UL << 30)
/* From Linux 5.18, so wherever there is mseal. It also works after mlockall. */
#define DISCARD_EVEN_IF_LOCKED 24

struct area {
    struct kw_range range;
    size_t used;
};

static struct area scratch;
static struct area views;
/* How much of the scratch area is mapped. Sealed pages stay, and others go when they are freed. */
static size_t mapped;

void kw_workspace_start_up(void)
{
    scratch.range = (struct kw_range){kw_zone_claim(KW_WORKSPACE_SIZE), SCRATCH_SIZE};
    views.range = (struct kw_range){kw_end(scratch.range), KW_WORKSPACE_SIZE - SCRATCH_SIZE};
}

static long take_from(struct area *area, size_t size)
{
    if (size > area->range.size - area->used)
        return -ENOMEM;
    area->used += kw_page_up(size);
    return (long)(area->range.start + area->used - kw_page_up(size));
}

long kw_scratch(size_t size)
{
    long start = take_from(&scratch, size);
    if (kw_failed(start) || scratch.used <= mapped)
        return start;
    struct kw_range more = {scratch.range.start + mapped, scratch.used - mapped};
    long result = kw_commit_pages(more, kw_fixed.domains[KW_MONITOR].pkey);
    if (kw_failed(result)) {
        scratch.used -= kw_page_up(size);
        return result;
    }
    /* It holds only zeros by then, but a fork would copy its page tables. */
    if (kw_fixed.sealed)
        kw_syscall(SYS_madvise, more.start, more.size, MADV_WIPEONFORK);
    mapped = scratch.used;
    return start;
}

void kw_scratch_free(struct kw_range range)
{
    if (!range.size || kw_page_up(kw_end(range)) != scratch.range.start + scratch.used)
        return;
    long result = kw_fixed.sealed
                      ? kw_syscall(SYS_madvise, range.start, range.size, DISCARD_EVEN_IF_LOCKED)
                      : kw_unmap(kw_between(range.start, scratch.range.start + mapped));
    /* The program's filter can make either fail, and the next user relies on zeros. */
    if (kw_failed(result))
        memset((void *)range.start, 0, kw_page_up(range.size));
    scratch.used = range.start - scratch.range.start;
    if (!kw_fixed.sealed && !kw_failed(result))
        mapped = scratch.used;
}

long kw_view_file(long file, size_t size)
{
    long place = take_from(&views, size);
    if (kw_failed(place))
        return place;
    return kw_syscall(SYS_mmap, place, size, PROT_READ,
                      MAP_PRIVATE | KW_MAP_VIEW | MAP_FIXED_NOREPLACE, file);
}

void kw_workspace_reset(void)
{
    kw_scratch_free((struct kw_range){scratch.range.start, scratch.used});
    views.used = 0;
}
