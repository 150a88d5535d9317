/* SPDX-License-Identifier: Apache-2.0 */
/* The lower half of the allocator: runs of whole units. Callers hold the heap's lock. */
#ifndef KEYWALL_MONITOR_MEMORY_RUNS_H
#define KEYWALL_MONITOR_MEMORY_RUNS_H

#include "sdk/monitor/base/heap_state.h"
#include "sdk/monitor/base/state.h"

/* A map entry's tag. Tags below KW_TAG_LARGE are a size class plus one; 0 starts no block. */
#define KW_TAG_LARGE 0xfeU
#define KW_TAG_FREE 0xffU

#define KW_NO_RUN UINT32_MAX

static inline uint32_t kw_map_entry(uint32_t tag, uint32_t length)
{
    return tag << KW_RUN_BINS | length;
}

static inline uint32_t kw_map_tag(uint32_t entry)
{
    return entry >> KW_RUN_BINS;
}

static inline uint32_t kw_map_length(uint32_t entry)
{
    return entry & ((1U << KW_RUN_BINS) - 1);
}

static inline void *kw_unit_address(const struct kw_domain *domain, uint32_t unit)
{
    return (void *)(domain->heap.start + ((size_t)unit << KW_UNIT_SHIFT));
}

static inline uint32_t kw_unit_of(const struct kw_domain *domain, const void *address)
{
    return (uint32_t)(((uintptr_t)address - domain->heap.start) >> KW_UNIT_SHIFT);
}

/* Returns the first unit, or KW_NO_RUN. The run's map entries are all 0. */
uint32_t kw_run_take(const struct kw_domain *domain, uint32_t length);
/* Takes exactly the units from "first" on, if they are free. */
bool kw_run_take_at(const struct kw_domain *domain, uint32_t first, uint32_t length);
void kw_run_give(const struct kw_domain *domain, uint32_t first, uint32_t length);

#endif
