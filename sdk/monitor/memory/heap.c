/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/heap.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/memory/depot.h"
#include "sdk/monitor/memory/wipe.h"
#include "sdk/monitor/report/report.h"

/* Writing zeros over a block this large could make untouched pages resident. */
#define DISCARD_BYTES (1UL << 20)

static inline struct kw_cache *own_cache(const struct kw_domain *domain)
{
    struct kw_slot *slot = kw_slot_at(domain, kw_stack_pointer());
    return slot ? &slot->cache : NULL;
}

static inline void *unmarked(struct kw_block *block)
{
    *block = (struct kw_block){0};
    return block;
}

static __attribute__((noinline)) void *allocate_from_class(const struct kw_domain *domain,
                                                           size_t class)
{
    struct kw_cache *cache = own_cache(domain);
    struct kw_block *block = cache && cache->blocks[class] ? kw_cache_pop(cache, class)
                                                           : kw_depot_take(domain, cache, class);
    if (block && class >= KW_SMALL_CLASSES)
        kw_map_of(domain)[kw_unit_of(domain, block)].tag |= KW_TAG_ALLOCATED;
    return block ? unmarked(block) : NULL;
}

static __attribute__((noinline)) void *allocate_run(const struct kw_domain *domain, size_t size,
                                                    size_t alignment, bool zeroed)
{
    bool clean;
    if (size > domain->heap.size || alignment > domain->heap.size)
        return NULL;
    void *block =
        kw_depot_take_large(domain, own_cache(domain), kw_units_for(size), alignment, &clean);
    return block && zeroed && !clean ? memset(block, 0, size) : block;
}

static __attribute__((noinline)) void *allocate_large(const struct kw_domain *domain, size_t size,
                                                      bool zeroed)
{
    struct kw_cache *cache = own_cache(domain);
    struct kw_run run = {0};
    if (cache && size <= domain->heap.size && kw_cache_bin(kw_units_for(size)) < KW_CACHED_RUN_BINS)
        run = kw_cache_pop_run(cache, kw_map_of(domain), kw_units_for(size));
    if (!run.length)
        return allocate_run(domain, size, KW_UNIT, zeroed);
    kw_map_of(domain)[run.first] = (struct kw_unit){KW_TAG_LARGE | KW_TAG_ALLOCATED, run.length};
    void *block = kw_unit_address(domain, run.first);
    return zeroed ? memset(block, 0, size) : block;
}

void *kw_heap_allocate(const struct kw_domain *domain, size_t size)
{
    if (size > KW_UNIT)
        return size > KW_LARGEST_CLASS ? allocate_large(domain, size, false)
                                       : allocate_from_class(domain, kw_class_of(size));
    size_t class = kw_class_of(size);
    struct kw_cache *cache = own_cache(domain);
    if (!cache || !cache->blocks[class])
        return allocate_from_class(domain, class);
    return unmarked(kw_cache_pop(cache, class));
}

/* Every allocation clears the only bytes that the heap writes in a free block. */
void *kw_heap_allocate_wiped(const struct kw_domain *domain, size_t size)
    __attribute__((alias("kw_heap_allocate")));

void *kw_heap_allocate_zeroed(const struct kw_domain *domain, size_t size)
{
    if (size > KW_LARGEST_CLASS)
        return allocate_large(domain, size, true);
    void *block = kw_heap_allocate(domain, size);
    return block ? memset(block, 0, size) : NULL;
}

void *kw_heap_allocate_aligned(const struct kw_domain *domain, size_t alignment, size_t size)
{
    if (alignment > KW_UNIT)
        return allocate_run(domain, kw_max(size, 1), alignment, false);
    if (size > KW_LARGEST_CLASS)
        return allocate_large(domain, size, false);
    /* A span starts at a unit, so this class's blocks all have the alignment. */
    size_t class = kw_class_of(size);
    while (kw_class_sizes[class] & (alignment - 1))
        class ++;
    return kw_heap_allocate(domain, kw_class_sizes[class]);
}

static _Noreturn void not_allocated(const struct kw_domain *domain)
{
    kw_crash("code in domain \"%s\" passed free or realloc a block that is not allocated",
             domain->rule->name);
}

/* KW_SIZE_CLASSES or more if the address is in no span. */
static inline size_t class_at(const struct kw_domain *domain, const void *block)
{
    if (!kw_contains(domain->heap, (uintptr_t)block) || (uintptr_t)block % 16)
        not_allocated(domain);
    return (size_t)(kw_map_of(domain)[kw_unit_of(domain, block)].tag & KW_TAG_KIND) - 1;
}

/* Of a block that is not small. */
static inline size_t checked_size(const struct kw_domain *domain, const void *block, size_t class)
{
    uint32_t unit = kw_unit_of(domain, block);
    const struct kw_unit *entry = &kw_map_of(domain)[unit];
    if (class >= KW_SIZE_CLASSES) {
        if (entry->tag != (KW_TAG_LARGE | KW_TAG_ALLOCATED) || (uintptr_t)block % KW_UNIT)
            not_allocated(domain);
        return entry->value * KW_UNIT;
    }
    uintptr_t span = (uintptr_t)kw_unit_address(domain, kw_span_of(domain, unit));
    if (!(entry->tag & KW_TAG_ALLOCATED) ||
        (uint32_t)((uintptr_t)block - span) % kw_class_sizes[class])
        not_allocated(domain);
    return kw_class_sizes[class];
}

size_t kw_heap_block_size(const struct kw_domain *domain, const void *block)
{
    size_t class = class_at(domain, block);
    return class < KW_SMALL_CLASSES ? kw_class_sizes[class] : checked_size(domain, block, class);
}

static inline void free_to_class(const struct kw_domain *domain, struct kw_block *block,
                                 size_t class)
{
    struct kw_cache *cache = own_cache(domain);
    block->mark = kw_mark_of(block);
    if (kw_cache_has_room(cache, (size_t)kw_class_weight(class)))
        kw_cache_push(cache, class, block);
    else
        kw_depot_give(domain, cache, class, block);
}

static inline void free_run(const struct kw_domain *domain, struct kw_run run)
{
    struct kw_cache *cache =
        kw_cache_bin(run.length) < KW_CACHED_RUN_BINS ? own_cache(domain) : NULL;
    if (kw_cache_has_room(cache, run.length * KW_UNIT))
        kw_cache_push_run(cache, kw_map_of(domain), run);
    else
        kw_depot_give_large(domain, cache, run);
}

static __attribute__((noinline)) void wipe(void *block, size_t size)
{
    if (size >= DISCARD_BYTES)
        kw_wipe_pages((struct kw_range){(uintptr_t)block, size});
    else
        memset(block, 0, size);
}

static __attribute__((noinline)) void free_large(const struct kw_domain *domain, void *block,
                                                 size_t class, bool wiped)
{
    size_t size = checked_size(domain, block, class);
    uint32_t unit = kw_unit_of(domain, block);
    uint8_t *tag = &kw_map_of(domain)[unit].tag;
    /* Of two threads that free a block at once, one fails here. */
    if (!(__atomic_exchange_n(tag, *tag & ~KW_TAG_ALLOCATED, __ATOMIC_RELAXED) & KW_TAG_ALLOCATED))
        not_allocated(domain);
    if (wiped)
        wipe(block, size);
    if (class < KW_SIZE_CLASSES)
        free_to_class(domain, block, class);
    else
        free_run(domain, (struct kw_run){unit, kw_units_for(size)});
}

/* A marked block may be free already, or its owner may have written the mark. */
static __attribute__((noinline)) void free_small(const struct kw_domain *domain,
                                                 struct kw_block *block, size_t class, bool wiped)
{
    const struct kw_cache *cache = own_cache(domain);
    const struct kw_block *other = cache ? cache->blocks[class] : NULL;
    bool marked = block->mark == kw_mark_of(block);
    while (marked && other && other != block)
        other = other->next;
    if (other == block || (marked && kw_depot_holds(domain, block)))
        not_allocated(domain);
    if (wiped)
        wipe(block, kw_class_sizes[class]);
    free_to_class(domain, block, class);
}

/* Two stores to a turn, from both ends, so any multiple of 16 bytes will do. */
static inline void wipe_small(void *block, size_t size)
{
    char *low = block;
    char *high = low + size;
    __asm__ volatile("pxor %%xmm0, %%xmm0\n"
                     "1: sub $16, %1\n"
                     "movaps %%xmm0, (%0)\n"
                     "movaps %%xmm0, (%1)\n"
                     "add $16, %0\n"
                     "cmp %1, %0\n"
                     "jb 1b"
                     : "+r"(low), "+r"(high)
                     :
                     : "memory", "cc");
}

static inline __attribute__((always_inline)) void release(const struct kw_domain *domain,
                                                          struct kw_block *block, bool wiped)
{
    size_t class = class_at(domain, block);
    if (class >= KW_SMALL_CLASSES) {
        free_large(domain, block, class, wiped);
        return;
    }
    struct kw_cache *cache = own_cache(domain);
    if (!kw_cache_has_room(cache, (size_t)kw_class_weight(class)) ||
        block->mark == kw_mark_of(block) || cache->blocks[class] == block) {
        free_small(domain, block, class, wiped);
        return;
    }
    kw_cache_push(cache, class, block);
    block->mark = kw_mark_of(block);
    if (wiped && class)
        wipe_small(block + 1, kw_class_sizes[class] - sizeof(*block));
}

void kw_heap_free(const struct kw_domain *domain, void *block)
{
    release(domain, block, false);
}

void kw_heap_wipe_and_free(const struct kw_domain *domain, void *block)
{
    release(domain, block, true);
}

void *kw_heap_resize(const struct kw_domain *domain, void *block, size_t size)
{
    size_t had = kw_heap_block_size(domain, block);
    if (size > domain->heap.size)
        return NULL;
    if (had > KW_LARGEST_CLASS && size > KW_LARGEST_CLASS) {
        struct kw_run run = {kw_unit_of(domain, block), kw_units_for(had)};
        if ((size <= had && size >= had - had / 4) ||
            kw_depot_resize(domain, run, kw_units_for(size)))
            return block;
    } else if (size <= had && size >= had / 2) {
        return block;
    }
    void *moved = kw_heap_allocate(domain, size);
    if (!moved)
        return size <= had ? block : NULL;
    memcpy(moved, block, kw_min(size, had));
    kw_heap_free(domain, block);
    return moved;
}

/* The monitor calls this, so it bounds the one number that it takes from the domain. */
void *kw_heap_keep(const struct kw_domain *domain, size_t size)
{
    struct kw_heap *heap = &domain->control->heap;
    size_t first = KW_ONCE(heap->top);
    size_t end = first + kw_units_for(size);
    if (size > domain->heap.size || end > domain->heap.size >> KW_UNIT_SHIFT ||
        !kw_domain_grow(domain, (uintptr_t)kw_unit_address(domain, end)))
        return NULL;
    heap->kept = heap->top = (uint32_t)end;
    return kw_unit_address(domain, first);
}

void kw_heap_reset(const struct kw_domain *domain)
{
    struct kw_heap *heap = &domain->control->heap;
    uint64_t mask = kw_lock(&heap->lock);
    size_t length = heap->top - heap->kept;
    memset(&heap->books, 0, sizeof(heap->books));
    memset(heap->map + heap->kept, 0, length * sizeof(*heap->map));
    kw_wipe_pages(
        (struct kw_range){(uintptr_t)kw_unit_address(domain, heap->kept), length * KW_UNIT});
    heap->top = heap->kept;
    kw_unlock(&heap->lock, mask);
}
