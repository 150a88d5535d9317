/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/workspace.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/lookup/witness.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/zone.h"

#define SCRATCH_SIZE (256UL << 20)
#define VIEWS_SIZE (16UL << 30)

struct area {
    struct kw_range range;
    size_t used;
};

/* Where pages are sealed, scratch is mapped once. Elsewhere it is mapped while it is in use. */
static struct area scratch;
static struct area views;

static long must(long result)
{
    if (kw_failed(result))
        kw_refuse("can't reserve the monitor's address space: %s", kw_error_text(result));
    return result;
}

static long make_private(struct kw_range range)
{
    return kw_key_pages(range, PROT_READ | PROT_WRITE, kw_fixed.domains[KW_MONITOR].pkey);
}

static struct kw_range take_area(size_t size)
{
    return (struct kw_range){(uintptr_t)must(kw_zone_take(size)), size};
}

void kw_workspace_start_up(void)
{
    if (!kw_fixed.sealed) {
        scratch.range = (struct kw_range){kw_zone_claim(VIEWS_SIZE), VIEWS_SIZE};
        return;
    }
    size_t share = kw_page_down(kw_address_budget() / 2);
    scratch.range = take_area(kw_min(SCRATCH_SIZE, kw_max(share, SCRATCH_SIZE / 4)));
    views.range = take_area(kw_min(VIEWS_SIZE, share));
    must(make_private(scratch.range));
    must(kw_seal(scratch.range));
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
    if (kw_failed(start) || kw_fixed.sealed)
        return start;
    long result =
        kw_syscall(SYS_mmap, start, size, PROT_NONE, KW_RESERVED | MAP_FIXED_NOREPLACE, -1);
    if (kw_failed(result))
        scratch.used -= kw_page_up(size);
    else
        result = make_private((struct kw_range){(uintptr_t)start, size});
    return kw_failed(result) ? result : start;
}

void kw_scratch_free(struct kw_range range)
{
    if (!range.size || kw_page_up(kw_end(range)) != scratch.range.start + scratch.used)
        return;
    if (kw_fixed.sealed)
        kw_syscall(SYS_madvise, range.start, range.size, MADV_DONTNEED);
    else
        kw_unmap(range);
    scratch.used = range.start - scratch.range.start;
}

long kw_view_file(long file, size_t size)
{
    long place = kw_fixed.sealed ? take_from(&views, size) : 0;
    if (kw_failed(place))
        return place;
    kw_touch_witness();
    return kw_syscall(SYS_mmap, place, size, PROT_READ,
                      MAP_PRIVATE | KW_MAP_VIEW | (place ? MAP_FIXED : 0), file);
}

void kw_unview_file(struct kw_range view)
{
    if (!kw_fixed.sealed) {
        kw_unmap(view);
        return;
    }
    kw_touch_witness();
    if (view.size)
        kw_syscall(SYS_mmap, view.start, view.size, PROT_NONE, KW_RESERVED | MAP_FIXED, -1);
}

void kw_workspace_reset(void)
{
    kw_scratch_free((struct kw_range){scratch.range.start, scratch.used});
    views.used = 0;
}
