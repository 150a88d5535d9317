/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The zone: one stretch of addresses that holds every arena, the signal stacks and the monitor's
 * workspace. Where the kernel can seal, usable pages are sealed and the hooks let only the monitor
 * map or protect the rest, so no other thread can put a page of its own where one of ours is due.
 */
#ifndef KEYWALL_MONITOR_MEMORY_ZONE_H
#define KEYWALL_MONITOR_MEMORY_ZONE_H

#include "sdk/monitor/base/state.h"

/* Decides kw_fixed.sealed. */
void kw_zone_start_up(void);
/* Reserves inaccessible pages, with a guard page below. Only until kw_zone_finish(). */
long kw_zone_take(size_t size);
/* Likewise, under the domain's key. */
long kw_zone_reserve(const struct kw_domain *domain, size_t size);
/* Likewise, but maps nothing there. */
uintptr_t kw_zone_claim(size_t size);
void kw_zone_finish(void);

/* A share of the address space that the monitor may reserve, given RLIMIT_AS. */
size_t kw_address_budget(void);

/* Returns mmap's result. Ends the process if that lies in a hole that was made in the zone. */
long kw_outside_zone(long start, size_t size);

#endif
