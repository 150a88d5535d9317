/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The blocks that one stack slot has freed, and will allocate again. Only whoever holds the slot
 * uses them, and a signal handler gets another slot. So this needs no lock, and may be interrupted.
 */
#ifndef KEYWALL_MONITOR_MEMORY_CACHE_H
#define KEYWALL_MONITOR_MEMORY_CACHE_H

#include "sdk/monitor/memory/runs.h"
#include "sdk/monitor/memory/spans.h"

/* What a cache may hold before it has earned anything. */
#define KW_CACHE_SHARE (64L << 10)
/* Bin N has the large blocks of at least this many units times 2 to the N. */
#define KW_SHORTEST_CACHED_RUN 4U
#define KW_CACHED_RUNS_TRIED 16

/* A block keeps its whole span from being freed, so it weighs more than its size. */
static inline long kw_class_weight(size_t class)
{
    return (long)kw_class_sizes[class] + 128;
}

static inline bool kw_cache_has_room(const struct kw_cache *cache, size_t weight)
{
    return cache && cache->load + (long)weight <= KW_CACHE_SHARE;
}

static inline void kw_cache_push(struct kw_cache *cache, size_t class, struct kw_block *block)
{
    cache->load += kw_class_weight(class);
    block->next = cache->blocks[class];
    cache->blocks[class] = block;
}

static inline struct kw_block *kw_cache_pop(struct kw_cache *cache, size_t class)
{
    struct kw_block *block = cache->blocks[class];
    cache->blocks[class] = block->next;
    cache->load -= kw_class_weight(class);
    return block;
}

/* KW_CACHED_RUN_BINS or more if blocks of this length are never cached. */
static inline unsigned kw_cache_bin(uint32_t length)
{
    return kw_log2(length) - kw_log2(KW_SHORTEST_CACHED_RUN);
}

/* A large block's link is the value of its second unit. */
static inline void kw_cache_push_run(struct kw_cache *cache, struct kw_unit *map, struct kw_run run)
{
    uint32_t *bin = &cache->runs[kw_cache_bin(run.length)];
    map[run.first + 1] = (struct kw_unit){.value = *bin};
    *bin = run.first + 1;
    cache->load += (long)(run.length * KW_UNIT);
}

/* A block of this length, or up to a quarter more. */
static inline struct kw_run kw_cache_pop_run(struct kw_cache *cache, struct kw_unit *map,
                                             uint32_t length)
{
    uint32_t *bin = &cache->runs[kw_cache_bin(length)];
    uint32_t previous = 0;
    for (uint32_t at = *bin, tried = 0; at && tried < KW_CACHED_RUNS_TRIED; tried++) {
        struct kw_run run = {at - 1, map[at - 1].value};
        uint32_t next = map[at].value;
        if (run.length - length <= length / 4) {
            if (previous)
                map[previous].value = next;
            else
                *bin = next;
            cache->load -= (long)(run.length * KW_UNIT);
            return run;
        }
        previous = at;
        at = next;
    }
    return (struct kw_run){0};
}

#endif
