/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/zone.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/report/report.h"

/*
 * The kernel maps programs above here, and all else from the top down. The sanitizers leave these
 * addresses to the program too.
 */
#define QUIET_START 0x550000000000UL
#define QUIET_END 0x555500000000UL
/* For a zone that is too large for those: well clear of all that the program will map. */
#define DISTANCE (8UL << 40)
/* Leaves room for the heap of a program that has a fixed address. */
#define LOWEST (1UL << 40)
#define HUGE_PAGE (2UL << 20)

long kw_outside_zone(long start, size_t size)
{
    if (!kw_failed(start) && kw_overlaps((struct kw_range){(uintptr_t)start, size}, kw_fixed.zone))
        kw_crash("has filled the address space up to Keywall's addresses");
    return start;
}

uintptr_t kw_zone_claim(size_t size)
{
    uintptr_t start = kw_fixed.zone.start - kw_page_up(size) - 2 * KW_PAGE;
    kw_fixed.zone = kw_between(start, kw_end(kw_fixed.zone));
    return start + KW_PAGE;
}

void kw_zone_add_wall(uintptr_t page)
{
    long result = kw_map_at((struct kw_range){page, KW_PAGE}, PROT_NONE);
    if (!kw_failed(result))
        result = kw_seal((struct kw_range){page, KW_PAGE});
    if (kw_failed(result))
        kw_refuse("can't map the monitor's addresses at 0x%lx: %s", page, kw_error_text(result));
}

/* A mapping that starts outside the zone can't replace a sealed page, nor grow past one. */
static void close_end(void)
{
    kw_fixed.zone = kw_between(kw_fixed.zone.start - KW_PAGE, kw_end(kw_fixed.zone));
    kw_zone_add_wall(kw_fixed.zone.start);
}

static uintptr_t choose_top(size_t size)
{
    uintptr_t libraries = (uintptr_t)&kw_fixed;
    /* With no limit on the stack, the libraries lie where the quiet addresses have their shadow. */
    if (size < QUIET_END - QUIET_START && !kw_fixed.shadow_no_write)
        return QUIET_END - libraries % (QUIET_END - QUIET_START - size);
    if (libraries > DISTANCE + size + LOWEST)
        return libraries - DISTANCE;
    if (libraries + DISTANCE + size > QUIET_START || kw_fixed.shadow_no_write)
        kw_refuse("has no room for %lu TiB of domains' addresses; set a lower ulimit -s",
                  size >> 40);
    return QUIET_END - libraries % (QUIET_END - QUIET_START);
}

void kw_zone_start_up(size_t size)
{
    kw_fixed.sealed = kw_fixed.hooks && kw_fixed.back_end.guarded && kw_probe_seals() == 0;
    kw_fixed.zone.start = choose_top(size) & -HUGE_PAGE;
    close_end();
}

void kw_zone_finish(void)
{
    close_end();
}
