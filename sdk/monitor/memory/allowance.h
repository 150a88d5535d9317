/* SPDX-License-Identifier: Apache-2.0 */
/*
 * How much free memory a cache, or the heap, may hold beyond its small fixed share.
 *
 * It starts with nothing, and earns each byte that it has to fetch again after it has shed one. An
 * overflow costs it what it has earned, or a part. So a loop keeps its memory, and a program that
 * shrinks doesn't.
 */
#ifndef KEYWALL_MONITOR_MEMORY_ALLOWANCE_H
#define KEYWALL_MONITOR_MEMORY_ALLOWANCE_H

#include "sdk/monitor/base/heap_state.h"

/* Of all that was shed before the last time, only this much counts. */
#define KW_SHED_REMEMBERED (64UL << 20)

static inline void kw_allowance_shed(struct kw_allowance *allowance, size_t bytes)
{
    allowance->shed = kw_min(allowance->shed, KW_SHED_REMEMBERED) + bytes;
}

/* Returns the gain, which doesn't take it past "limit". */
static inline size_t kw_allowance_fetched(struct kw_allowance *allowance, size_t bytes,
                                          size_t limit)
{
    size_t again = kw_min(bytes, allowance->shed);
    size_t gain = kw_min(again, kw_between(allowance->earned, limit).size);
    allowance->earned += gain;
    allowance->shed -= again;
    return gain;
}

#endif
