/* SPDX-License-Identifier: Apache-2.0 */
/* What the allocator of memory/heap.h keeps in a domain. All zeros is an empty heap or cache. */
#ifndef KEYWALL_MONITOR_BASE_HEAP_STATE_H
#define KEYWALL_MONITOR_BASE_HEAP_STATE_H

#include "sdk/monitor/base/lock.h"

#define KW_UNIT_SHIFT 14
#define KW_UNIT (1UL << KW_UNIT_SHIFT)
#define KW_UNIT_BITS 24
#define KW_MAX_HEAP (((1UL << KW_UNIT_BITS) - 1) << KW_UNIT_SHIFT)
#define KW_SIZE_CLASSES 44
#define KW_RUN_BINS (4 * (KW_UNIT_BITS - 1))
#define KW_CACHED_RUN_BINS 10

struct kw_block;

/* See memory/units.h. A tag is a byte of its own, since a block's owner sets it without the lock.
 */
struct kw_unit {
    uint8_t tag;
    uint32_t value : KW_UNIT_BITS;
};
_Static_assert(sizeof(struct kw_unit) == sizeof(uint32_t),
               "the room that an arena has for the map");

/* See memory/allowance.h. */
struct kw_allowance {
    size_t earned;
    size_t shed;
};

/* A list of runs or spans holds each one's first unit plus one, and ends with 0. */

struct kw_cache {
    long load; /* The weight of its blocks, less what it has earned. */
    struct kw_allowance allowance;
    uint32_t runs[KW_CACHED_RUN_BINS];
    struct kw_block *blocks[KW_SIZE_CLASSES];
};

struct kw_heap {
    struct kw_lock lock; /* Guards all that follows. */
    uint32_t kept;       /* A reset leaves the units below this alone. */
    uint32_t top;        /* Every unit from here on is free, and zero. */
    struct kw_heap_books {
        uint32_t used;       /* Units in runs that are not free. */
        uint32_t returnable; /* Units that a purge would give to the kernel. */
        size_t earned_by_caches;
        size_t fetched_in_vain; /* Bytes that it had shed, fetched again, and earned nothing for. */
        struct kw_allowance allowance;
        uint32_t dirty[KW_RUN_BINS];
        uint32_t clean[KW_RUN_BINS];
        uint32_t spans[KW_SIZE_CLASSES];        /* Those with a free block. */
        struct kw_range uncut[KW_SIZE_CLASSES]; /* The rest of the newest span. */
    } books;
    struct kw_unit map[];
};

#endif
