/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A heap is cut into units, and its map has a tag and a value for each:
 *
 *   a size class plus one   The first unit of a span. memory/spans.c owns the value.
 *   with KW_TAG_FOLLOWS     A later unit of the span. The value is its distance from the first.
 *   KW_TAG_LARGE            The first unit of a large block. The value is its length.
 *   KW_TAG_DIRTY or _CLEAN  The first or last unit of a free run. The value is its length.
 *   0                       Any other. Its value may serve its run as a link.
 *
 * No two blocks of more than a unit start in the same one. So the map also tells exactly whether
 * each of those is allocated, by KW_TAG_ALLOCATED.
 */
#ifndef KEYWALL_MONITOR_MEMORY_UNITS_H
#define KEYWALL_MONITOR_MEMORY_UNITS_H

#include "sdk/monitor/base/domain.h"

#define KW_TAG_LARGE 0x3dU
#define KW_TAG_DIRTY 0x3eU
#define KW_TAG_CLEAN 0x3fU
#define KW_TAG_KIND 0x3fU /* A mask for all of the above. */
#define KW_TAG_FOLLOWS 0x40U
#define KW_TAG_ALLOCATED 0x80U

static inline struct kw_unit *kw_map_of(const struct kw_domain *domain)
{
    return domain->control->heap.map;
}

static inline struct kw_heap_books *kw_books_of(const struct kw_domain *domain)
{
    return &domain->control->heap.books;
}

static inline void *kw_unit_address(const struct kw_domain *domain, size_t unit)
{
    return (void *)(domain->heap.start + (unit << KW_UNIT_SHIFT));
}

static inline uint32_t kw_unit_of(const struct kw_domain *domain, const void *address)
{
    return (uint32_t)(((uintptr_t)address - domain->heap.start) >> KW_UNIT_SHIFT);
}

/* The size is at most KW_MAX_HEAP. */
static inline uint32_t kw_units_for(size_t size)
{
    return (uint32_t)((size + KW_UNIT - 1) >> KW_UNIT_SHIFT);
}

static inline unsigned kw_log2(size_t number)
{
    return 63 ^ (unsigned)__builtin_clzl(number);
}

#endif
