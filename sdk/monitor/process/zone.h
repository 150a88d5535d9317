/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The zone: one stretch of addresses that holds every arena, the signal stacks and the monitor's
 * workspace. Where the kernel can seal, usable pages are sealed and the hooks let only the monitor
 * map or protect the rest, so no other thread can put a page of its own where one of ours is due.
 */
#ifndef KEYWALL_MONITOR_ZONE_H
#define KEYWALL_MONITOR_ZONE_H

#include "sdk/monitor/state.h"

/* Decides kw_fixed.sealed. */
void kw_zone_start_up(void);
/* Reserves inaccessible pages, with a guard page below. Only until kw_zone_finish(). */
long kw_zone_take(size_t size);
void kw_zone_finish(void);

/* Makes the mapping permanent, if kw_fixed.sealed. */
long kw_seal(struct kw_range range);

/* Makes reserved pages of the zone usable under the key, and seals them. pku only. */
long kw_zone_commit(struct kw_range range, int pkey);
/* Returns mmap's result. Ends the process if that lies in a hole that was made in the zone. */
long kw_outside_zone(long start, size_t size);

/* Zeroed memory that only the monitor can touch. Free the latest first. */
long kw_scratch(size_t size);
void kw_scratch_free(struct kw_range range);

/* Shows a file read-only. The hooks let the monitor execute only the file that it viewed last. */
long kw_view_file(long file, size_t size);
void kw_unview_file(struct kw_range view);

/* At the end of each operation. */
void kw_workspace_reset(void);

/* 0 if mseal works, or why not. */
long kw_probe_seals(void);

#endif
