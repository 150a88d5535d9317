/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The zone: one stretch of addresses that holds every arena, the signal stacks and the monitor's
 * workspace. It lies where the kernel puts nothing, and is mapped only as it is used, so no limit
 * on address space or commitment sees the rest. Where the kernel can seal, usable pages are sealed
 * and the hooks let only the monitor map there, so no other thread can put a page of its own where
 * one of ours is due.
 *
 * When the program installs a seccomp filter, each domain on pku gets a stack and its whole heap.
 * The heaps take at most a quarter of a limit on address space or data, and 64 MiB each after
 * mlockall or if the kernel refuses more.
 */
#ifndef KEYWALL_MONITOR_MEMORY_ZONE_H
#define KEYWALL_MONITOR_MEMORY_ZONE_H

#include "sdk/monitor/base/sys.h"

/* Decides kw_fixed.sealed. "size" is about all that will be claimed, in the zone and below it. */
void kw_zone_start_up(size_t size);

/* Claims addresses, with an unused page on each side. Only until kw_zone_finish(). */
uintptr_t kw_zone_claim(size_t size);
void kw_zone_finish(void);

/* Maps a page that nobody can use. Refuses to run the program if it fails. */
void kw_zone_add_wall(uintptr_t page);

/*
 * For a mapping that the kernel placed, while it is still anonymous and inaccessible. Returns
 * mmap's result, and ends the process if that lies in the zone.
 */
long kw_outside_zone(long start, size_t size);

#endif
