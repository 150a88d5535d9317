/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A span is a short run that is cut into blocks of one size class. It becomes a free run again when
 * the last of them comes back. Callers of what is not inline hold the heap's lock.
 */
#ifndef KEYWALL_MONITOR_MEMORY_SPANS_H
#define KEYWALL_MONITOR_MEMORY_SPANS_H

#include "sdk/monitor/memory/units.h"

/* Blocks of the first classes are small: at most a unit. */
#define KW_SMALL_CLASSES 36
#define KW_LARGEST_CLASS (64UL << 10)

/* The start of a free block. */
struct kw_block {
    union {
        struct kw_block *next; /* In a cache. */
        struct {
            uint64_t sibling : 16;
            uint64_t next_span : KW_UNIT_BITS;
            uint64_t previous_span : KW_UNIT_BITS;
        };
    };
    uintptr_t mark; /* See kw_mark_of(). */
};

/* Freeing a block marks it, and allocating it clears the mark. Its owner can write one too. */
static inline uintptr_t kw_mark_of(const struct kw_block *block)
{
    return ~(uintptr_t)block;
}

extern const uint32_t kw_class_sizes[KW_SIZE_CLASSES] __attribute__((visibility("hidden")));

/* Classes step by 16 bytes up to 128, then by a quarter of each power of two. */
static inline size_t kw_class_of(size_t size)
{
    size_t last = size ? size - 1 : 0;
    if (last < 128)
        return last / 16;
    size_t shift = kw_log2(last) - 2;
    return 4 * shift + (last >> shift) - 16;
}

/* The first unit of the span that has this one. */
static inline uint32_t kw_span_of(const struct kw_domain *domain, uint32_t unit)
{
    const struct kw_unit *entry = &kw_map_of(domain)[unit];
    return entry->tag & KW_TAG_FOLLOWS ? unit - entry->value : unit;
}

/* Each returns a block, or NULL: one that has come back, a new one, and the first of a new span. */
struct kw_block *kw_span_reuse(const struct kw_domain *domain, size_t class);
struct kw_block *kw_span_cut(const struct kw_domain *domain, size_t class);
struct kw_block *kw_span_add(const struct kw_domain *domain, size_t class);

void kw_span_give(const struct kw_domain *domain, size_t class, struct kw_block *block);
/* Whether the block has come back to its span. */
bool kw_span_holds(const struct kw_domain *domain, const struct kw_block *block);

#endif
