/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/heap.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/heap_state.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/memory/runs.h"
#include "sdk/monitor/report/report.h"

/* A slot caches about this many bytes of each size class, and trades half of them at a time. */
#define CACHE_BYTES (128UL << 10)
#define CACHE_BLOCKS 512
/* Writing zeros over a block this large could make untouched pages resident. */
#define DISCARD_BYTES (1UL << 20)

struct kw_block {
    struct kw_block *next;
};

/* Classes step by 16 bytes up to 128, then by a quarter of each power of two. */
static inline unsigned class_of(size_t size)
{
    size_t last = size ? size - 1 : 0;
    if (last < 128)
        return (unsigned)last / 16;
    unsigned power = 63 - (unsigned)__builtin_clzl(last);
    return 8 + (power - 7) * 4 + (unsigned)(last >> (power - 2) & 3);
}

#define QUARTERS(size) (size) * 5 / 4, (size)*6 / 4, (size)*7 / 4, (size)*2
static const uint16_t class_sizes[KW_SIZE_CLASSES] = {
    16,
    32,
    48,
    64,
    80,
    96,
    112,
    128,
    QUARTERS(128),
    QUARTERS(256),
    QUARTERS(512),
    QUARTERS(1024),
    QUARTERS(2048),
    QUARTERS(4096),
    QUARTERS(8192),
};

static inline struct kw_cache *own_cache(const struct kw_domain *domain)
{
    struct kw_slot *slot = kw_slot_at(domain, kw_stack_pointer());
    return slot ? &slot->cache : NULL;
}

static inline bool overfull(const struct kw_cache *cache, unsigned class)
{
    size_t count = cache->counts[class];
    return count > CACHE_BLOCKS || count * class_sizes[class] > CACHE_BYTES;
}

static inline void push(struct kw_block **list, struct kw_block *block)
{
    block->next = *list;
    *list = block;
}

static inline struct kw_block *pop(struct kw_block **list)
{
    struct kw_block *block = *list;
    *list = block->next;
    return block;
}

/* A block that needs no new unit, or NULL. */
static struct kw_block *spare_block(struct kw_heap *heap, unsigned class)
{
    struct kw_range *uncut = &heap->uncut[class];
    if (heap->blocks[class])
        return pop(&heap->blocks[class]);
    if (uncut->size < class_sizes[class])
        return NULL;
    struct kw_block *block = (struct kw_block *)uncut->start;
    *uncut = kw_between(uncut->start + class_sizes[class], kw_end(*uncut));
    return block;
}

static void add_units(const struct kw_domain *domain, unsigned class)
{
    struct kw_heap *heap = &domain->control->heap;
    uint32_t length = (uint32_t)((class_sizes[class] * 8UL + KW_UNIT - 1) / KW_UNIT);
    uint32_t first = kw_run_take(domain, length);
    if (first == KW_NO_RUN && (first = kw_run_take(domain, length = 1)) == KW_NO_RUN)
        return;
    for (uint32_t i = 0; i < length; i++)
        heap->map[first + i] = kw_map_entry(class + 1, 0);
    heap->uncut[class] =
        (struct kw_range){(uintptr_t)kw_unit_address(domain, first), length * KW_UNIT};
}

static __attribute__((noinline)) void *refill(const struct kw_domain *domain,
                                              struct kw_cache *cache, unsigned class)
{
    struct kw_heap *heap = &domain->control->heap;
    uint64_t mask = kw_lock(&heap->lock);
    struct kw_block *first = spare_block(heap, class);
    if (!first) {
        add_units(domain, class);
        first = spare_block(heap, class);
    }
    size_t wanted = cache ? kw_min(CACHE_BLOCKS, CACHE_BYTES / class_sizes[class]) / 2 : 0;
    /* Caching a block touches it, and on mprotect every resident page makes each gate dearer. */
    if (kw_fixed.back_end.dear_pages && !heap->blocks[class])
        wanted = kw_min(wanted, KW_PAGE / 2 / class_sizes[class]);
    for (struct kw_block *block; wanted-- && (block = spare_block(heap, class));) {
        push(&cache->blocks[class], block);
        cache->counts[class]++;
    }
    kw_unlock(&heap->lock, mask);
    return first;
}

static __attribute__((noinline)) void drain(const struct kw_domain *domain, struct kw_cache *cache,
                                            unsigned class, struct kw_block *block)
{
    struct kw_heap *heap = &domain->control->heap;
    uint64_t mask = kw_lock(&heap->lock);
    push(&heap->blocks[class], block);
    for (unsigned count = cache ? cache->counts[class] / 2U : 0; count; count--) {
        push(&heap->blocks[class], pop(&cache->blocks[class]));
        cache->counts[class]--;
    }
    kw_unlock(&heap->lock, mask);
}

static uint32_t units_for(size_t size)
{
    return (uint32_t)((size + KW_UNIT - 1) >> KW_UNIT_SHIFT);
}

static __attribute__((noinline)) void *allocate_large(const struct kw_domain *domain, size_t size,
                                                      size_t alignment, bool zeroed)
{
    if (size > domain->heap.size || alignment > domain->heap.size)
        return NULL;
    struct kw_heap *heap = &domain->control->heap;
    uint32_t length = units_for(size);
    uint32_t slack = units_for(alignment) - 1;
    if (length + slack > domain->heap.size >> KW_UNIT_SHIFT)
        return NULL;

    uint64_t mask = kw_lock(&heap->lock);
    uintptr_t clean = (uintptr_t)kw_unit_address(domain, heap->clean);
    uint32_t first = kw_run_take(domain, length + slack);
    uintptr_t block = 0;
    if (first != KW_NO_RUN) {
        block = ((uintptr_t)kw_unit_address(domain, first) + alignment - 1) & -alignment;
        uint32_t before = kw_unit_of(domain, (void *)block) - first;
        heap->map[first + before] = kw_map_entry(KW_TAG_LARGE, length);
        if (before)
            kw_run_give(domain, first, before);
        if (slack > before)
            kw_run_give(domain, first + before + length, slack - before);
    }
    kw_unlock(&heap->lock, mask);
    if (block && zeroed)
        memset((void *)block, 0, kw_min(size, kw_between(block, clean).size));
    return (void *)block;
}

static inline void *allocate(const struct kw_domain *domain, size_t size)
{
    if (size > KW_UNIT)
        return allocate_large(domain, size, KW_UNIT, false);
    unsigned class = class_of(size);
    struct kw_cache *cache = own_cache(domain);
    if (!cache || !cache->blocks[class])
        return refill(domain, cache, class);
    cache->counts[class]--;
    return pop(&cache->blocks[class]);
}

void *kw_heap_allocate(const struct kw_domain *domain, size_t size)
{
    return allocate(domain, size);
}

void *kw_heap_allocate_wiped(const struct kw_domain *domain, size_t size)
{
    struct kw_block *block = allocate(domain, size);
    if (block)
        block->next = NULL;
    return block;
}

void *kw_heap_allocate_zeroed(const struct kw_domain *domain, size_t size)
{
    if (size > KW_UNIT)
        return allocate_large(domain, size, KW_UNIT, true);
    void *block = kw_heap_allocate(domain, size);
    return block ? memset(block, 0, size) : NULL;
}

void *kw_heap_allocate_aligned(const struct kw_domain *domain, size_t alignment, size_t size)
{
    if (size > KW_UNIT || alignment > KW_UNIT)
        return allocate_large(domain, kw_max(size, 1), kw_max(alignment, KW_UNIT), false);
    /* A class whose size is a power of two is aligned to it. */
    while (alignment < size)
        alignment *= 2;
    return kw_heap_allocate(domain, alignment);
}

static _Noreturn void not_allocated(const struct kw_domain *domain)
{
    kw_crash("code in domain \"%s\" passed free or realloc a block that is not allocated",
             domain->rule->name);
}

static inline uint32_t entry_of(const struct kw_domain *domain, const void *block)
{
    if (!kw_contains(domain->heap, (uintptr_t)block))
        not_allocated(domain);
    uint32_t entry = domain->control->heap.map[kw_unit_of(domain, block)];
    uint32_t tag = kw_map_tag(entry);
    if (tag == 0 || tag == KW_TAG_FREE || (uintptr_t)block % 16 ||
        (tag == KW_TAG_LARGE && (uintptr_t)block % KW_UNIT))
        not_allocated(domain);
    return entry;
}

size_t kw_heap_block_size(const struct kw_domain *domain, const void *block)
{
    uint32_t entry = entry_of(domain, block);
    uint32_t tag = kw_map_tag(entry);
    return tag == KW_TAG_LARGE ? kw_map_length(entry) * KW_UNIT : class_sizes[tag - 1];
}

/* Makes a large block "length" units long where it lies. A length of 0 frees it. */
static __attribute__((noinline)) bool resize_large(const struct kw_domain *domain, void *block,
                                                   uint32_t length)
{
    struct kw_heap *heap = &domain->control->heap;
    uint32_t first = kw_unit_of(domain, block);
    uint64_t mask = kw_lock(&heap->lock);
    uint32_t had = kw_map_length(entry_of(domain, block));
    bool done = length <= had || kw_run_take_at(domain, first + had, length - had);
    if (done)
        heap->map[first] = kw_map_entry(KW_TAG_LARGE, length);
    if (length < had)
        kw_run_give(domain, first + length, had - length);
    kw_unlock(&heap->lock, mask);
    return done;
}

static inline void free_small(const struct kw_domain *domain, unsigned class, void *block)
{
    struct kw_cache *cache = own_cache(domain);
    if (!cache || overfull(cache, class)) {
        drain(domain, cache, class, block);
        return;
    }
    if (cache->blocks[class] == block)
        not_allocated(domain);
    push(&cache->blocks[class], block);
    cache->counts[class]++;
}

void kw_heap_free(const struct kw_domain *domain, void *block)
{
    uint32_t tag = kw_map_tag(entry_of(domain, block));
    if (tag == KW_TAG_LARGE)
        resize_large(domain, block, 0);
    else
        free_small(domain, tag - 1, block);
}

void kw_wipe_pages(struct kw_range pages)
{
    if (kw_failed(kw_syscall(SYS_madvise, pages.start, pages.size, MADV_DONTNEED)))
        memset((void *)pages.start, 0, pages.size);
}

static __attribute__((noinline)) void wipe_and_free_large(const struct kw_domain *domain,
                                                          void *block)
{
    size_t size = kw_heap_block_size(domain, block);
    if (size >= DISCARD_BYTES)
        kw_wipe_pages((struct kw_range){(uintptr_t)block, size});
    else
        memset(block, 0, size);
    resize_large(domain, block, 0);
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

void kw_heap_wipe_and_free(const struct kw_domain *domain, void *block)
{
    uint32_t tag = kw_map_tag(entry_of(domain, block));
    if (tag == KW_TAG_LARGE) {
        wipe_and_free_large(domain, block);
        return;
    }
    wipe_small(block, class_sizes[tag - 1]);
    free_small(domain, tag - 1, block);
}

void *kw_heap_keep(const struct kw_domain *domain, size_t size)
{
    struct kw_heap *heap = &domain->control->heap;
    uint32_t first = heap->top;
    if (size > domain->heap.size || !kw_run_take_at(domain, first, units_for(size)))
        return NULL;
    heap->kept = heap->top;
    return kw_unit_address(domain, first);
}

void kw_heap_reset(const struct kw_domain *domain)
{
    struct kw_heap *heap = &domain->control->heap;
    uint32_t kept = heap->kept;
    uint64_t mask = kw_lock(&heap->lock);
    for (unsigned class = 0; class < KW_SIZE_CLASSES; class ++) {
        heap->blocks[class] = NULL;
        heap->uncut[class] = (struct kw_range){0};
    }
    memset(heap->runs, 0, sizeof(heap->runs));
    memset(heap->map + kept, 0, (heap->top - kept) * sizeof(*heap->map));
    kw_wipe_pages(kw_between((uintptr_t)kw_unit_address(domain, kept),
                             (uintptr_t)kw_unit_address(domain, heap->clean)));
    heap->top = heap->clean = kept;
    kw_unlock(&heap->lock, mask);
}

void *kw_heap_resize(const struct kw_domain *domain, void *block, size_t size)
{
    size_t had = kw_heap_block_size(domain, block);
    if (size > domain->heap.size)
        return NULL;
    if (had > KW_UNIT && size > KW_UNIT) {
        if (units_for(size) == units_for(had) || resize_large(domain, block, units_for(size)))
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
