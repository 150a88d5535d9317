/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/zone.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/report/report.h"

#include <sys/resource.h>

/* Well clear of the libraries, whose trampolines need free addresses nearby. */
#define DISTANCE (1UL << 40)
#define HUGE_PAGE (2UL << 20)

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
    long result =
        kw_syscall(SYS_mmap, start, size, PROT_NONE, KW_RESERVED | MAP_FIXED_NOREPLACE, -1);
    if (kw_failed(result) || (uintptr_t)result != start)
        return kw_failed(result) ? result : -ENOMEM;
    /* A huge page would make 2 MiB resident for each stack and table that is touched. */
    kw_syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    kw_fixed.zone = kw_between(start, kw_end(kw_fixed.zone));
    return (long)(start + KW_PAGE);
}

uintptr_t kw_zone_claim(size_t size)
{
    kw_fixed.zone = kw_between(kw_fixed.zone.start - kw_page_up(size), kw_end(kw_fixed.zone));
    return kw_fixed.zone.start;
}

/* The key is on before any page is accessible. */
long kw_zone_reserve(const struct kw_domain *domain, size_t size)
{
    long start = kw_zone_take(size);
    if (kw_failed(start))
        return start;
    long result = kw_key_pages((struct kw_range){(uintptr_t)start, size}, PROT_NONE, domain->pkey);
    return kw_failed(result) ? result : start;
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
    kw_fixed.sealed = kw_fixed.hooks && kw_fixed.back_end.guarded && kw_probe_seals() == 0;
    kw_fixed.zone.start = ((uintptr_t)&kw_fixed - DISTANCE) & -HUGE_PAGE;
    add_wall();
}

void kw_zone_finish(void)
{
    add_wall();
}

size_t kw_address_budget(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    kw_syscall(SYS_prlimit64, 0, RLIMIT_AS, 0, &limit);
    return limit.rlim_cur / 2 / (kw_fixed.domain_count + 1);
}
