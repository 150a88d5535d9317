/* SPDX-License-Identifier: Apache-2.0 */
/* What the allocator of memory/heap.h keeps in a domain. */
#ifndef KEYWALL_MONITOR_BASE_HEAP_STATE_H
#define KEYWALL_MONITOR_BASE_HEAP_STATE_H

#include "sdk/monitor/base/lock.h"

#define KW_UNIT_SHIFT 14
#define KW_UNIT (1UL << KW_UNIT_SHIFT)
#define KW_SIZE_CLASSES 36
#define KW_RUN_BINS 24
#define KW_MAX_HEAP (((1UL << KW_RUN_BINS) - 1) << KW_UNIT_SHIFT)

struct kw_block;
struct kw_run;

struct kw_cache {
    struct kw_block *blocks[KW_SIZE_CLASSES];
    uint16_t counts[KW_SIZE_CLASSES];
};

struct kw_heap {
    struct kw_lock lock; /* Guards all that follows. */
    uint32_t top;        /* No unit from here on is in use. */
    uint32_t kept;       /* A reset leaves the units below this alone. */
    uint32_t clean;      /* Every unit from here on is zero. */
    struct kw_block *blocks[KW_SIZE_CLASSES];
    struct kw_range uncut[KW_SIZE_CLASSES];
    struct kw_run *runs[KW_RUN_BINS]; /* Free, by the logarithm of their length. */
    uint32_t map[];                   /* A tag and a length for each unit. */
};

#endif
