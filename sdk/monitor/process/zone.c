/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/process/zone.h"

#include "sdk/abi/hook_calls.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/report.h"

#define SYS_MSEAL 462
/* Well clear of the libraries, whose trampolines need free addresses nearby. */
#define DISTANCE (1UL << 40)
#define HUGE_PAGE (2UL << 20)
#define SCRATCH_SIZE (256UL << 20)
#define VIEWS_SIZE (16UL << 30)
#define RESERVED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

struct area {
    struct kw_range range;
    size_t used;
};

static struct area scratch;
static struct area views;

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

/* A reserve can't be sealed, so nothing that lies there is trusted. */
long kw_zone_commit(struct kw_range range, int pkey)
{
    kw_touch_witness();
    long result =
        kw_syscall(SYS_mmap, range.start, range.size, PROT_NONE, RESERVED | MAP_FIXED, -1);
    kw_syscall(SYS_madvise, range.start, range.size, MADV_NOHUGEPAGE);
    if (!kw_failed(result))
        result = kw_syscall(SYS_madvise, range.start, range.size, MADV_DONTDUMP);
    if (!kw_failed(result))
        result =
            kw_syscall(SYS_pkey_mprotect, range.start, range.size, PROT_READ | PROT_WRITE, pkey);
    return kw_failed(result) ? result : kw_seal(range);
}

long kw_outside_zone(long start, size_t size)
{
    if (!kw_failed(start) && kw_overlaps((struct kw_range){(uintptr_t)start, size}, kw_fixed.zone))
        kw_crash("has unmapped some of Keywall's addresses");
    return start;
}

long kw_zone_take(size_t size)
{
    size = kw_page_up(size) + KW_PAGE;
    uintptr_t start = kw_fixed.zone.start - size;
    long result = kw_syscall(SYS_mmap, start, size, PROT_NONE, RESERVED | MAP_FIXED_NOREPLACE, -1);
    if (kw_failed(result) || (uintptr_t)result != start)
        return kw_failed(result) ? result : -ENOMEM;
    /* A huge page would make 2 MiB resident for each stack and table that is touched. */
    kw_syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    kw_fixed.zone = kw_between(start, kw_end(kw_fixed.zone));
    return (long)(start + KW_PAGE);
}

static long must(long result)
{
    if (kw_failed(result))
        kw_refuse("can't reserve the monitor's address space: %s", kw_error_text(result));
    return result;
}

/* A mapping that starts outside the zone can't replace a sealed page, nor grow past one. */
static void add_wall(void)
{
    must(kw_zone_take(0));
    must(kw_seal((struct kw_range){kw_fixed.zone.start, KW_PAGE}));
}

void kw_zone_start_up(void)
{
    kw_fixed.sealed = kw_fixed.hooks && kw_fixed.pku && kw_probe_seals() == 0;
    kw_fixed.zone.start = ((uintptr_t)&kw_fixed - DISTANCE) & -HUGE_PAGE;
    add_wall();
}

static long make_private(struct kw_range range)
{
    return kw_syscall(SYS_pkey_mprotect, range.start, range.size, PROT_READ | PROT_WRITE,
                      kw_fixed.domains[KW_MONITOR].pkey);
}

static struct kw_range take_area(size_t size)
{
    return (struct kw_range){(uintptr_t)must(kw_zone_take(size)), size};
}

void kw_zone_finish(void)
{
    if (kw_fixed.sealed) {
        size_t share = kw_page_down(kw_address_budget() / 2);
        scratch.range = take_area(kw_min(SCRATCH_SIZE, kw_max(share, SCRATCH_SIZE / 4)));
        views.range = take_area(kw_min(VIEWS_SIZE, share));
        must(make_private(scratch.range));
        must(kw_seal(scratch.range));
    }
    add_wall();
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
    if (kw_fixed.sealed)
        return take_from(&scratch, size);
    long start = kw_map_anonymous(size, kw_fixed.pku ? PROT_NONE : PROT_READ | PROT_WRITE);
    if (kw_failed(start) || !kw_fixed.pku)
        return start;
    struct kw_range range = {(uintptr_t)start, size};
    long result = make_private(range);
    if (kw_failed(result))
        kw_unmap(range);
    return kw_failed(result) ? result : start;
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
        kw_syscall(SYS_mmap, view.start, view.size, PROT_NONE, RESERVED | MAP_FIXED, -1);
}

void kw_scratch_free(struct kw_range range)
{
    if (!kw_fixed.sealed) {
        kw_unmap(range);
        return;
    }
    if (range.size && kw_page_up(kw_end(range)) == scratch.range.start + scratch.used) {
        kw_syscall(SYS_madvise, range.start, range.size, MADV_DONTNEED);
        scratch.used = range.start - scratch.range.start;
    }
}

void kw_workspace_reset(void)
{
    kw_scratch_free((struct kw_range){scratch.range.start, scratch.used});
    views.used = 0;
}
