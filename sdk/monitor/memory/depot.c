/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/depot.h"

#include "sdk/monitor/memory/allowance.h"

/* The weight of the blocks that one trade brings. */
#define BATCH (KW_CACHE_SHARE / 2)
/* A cache can earn this much, or enough for a few of the blocks that it deals in. */
#define CACHE_LIMIT (4UL << 20)
#define CACHE_BLOCKS 2
/* All caches together can earn this much, and this part of the heap: a busy one can't be emptied.
 */
#define ALL_CACHES_LIMIT (256UL << 20)
#define ALL_CACHES_PART 8

static void note_fetched(const struct kw_domain *domain, struct kw_cache *cache, size_t weight)
{
    struct kw_heap_books *books = kw_books_of(domain);
    size_t all = kw_min(ALL_CACHES_LIMIT, domain->heap.size / ALL_CACHES_PART);
    size_t limit = kw_min(kw_max(CACHE_LIMIT, CACHE_BLOCKS * weight),
                          cache->allowance.earned + (all - books->earned_by_caches));
    size_t gain = kw_allowance_fetched(&cache->allowance, weight, limit);
    cache->load -= (long)gain;
    books->earned_by_caches += gain;
}

/* Leaves the cache only "earned" of its allowance, half of that filled by its smallest blocks. */
static void shrink(const struct kw_domain *domain, struct kw_cache *cache, size_t earned)
{
    struct kw_unit *map = kw_map_of(domain);
    size_t lost = cache->allowance.earned - earned;
    kw_books_of(domain)->earned_by_caches -= lost;
    cache->allowance.earned = earned;
    long before = cache->load += (long)lost;
    long goal = -(long)earned / 2;
    for (size_t bin = KW_CACHED_RUN_BINS; bin-- && cache->load > goal;) {
        while (cache->runs[bin] && cache->load > goal) {
            uint32_t length = map[cache->runs[bin] - 1].value;
            kw_run_give(domain, kw_cache_pop_run(cache, map, length));
        }
    }
    for (size_t class = KW_SIZE_CLASSES; class --&&cache->load > goal;) {
        while (cache->blocks[class] && cache->load > goal)
            kw_span_give(domain, class, kw_cache_pop(cache, class));
    }
    kw_allowance_shed(&cache->allowance, (size_t)(before - cache->load));
}

/* The cache had no room for a block of this weight. */
static void overflow(const struct kw_domain *domain, struct kw_cache *cache, size_t weight)
{
    shrink(domain, cache, cache->allowance.earned / 2);
    kw_allowance_shed(&cache->allowance, weight);
}

/* Claims each slot as a gate would. Unless it is "thorough", only those that have earned room. */
static void empty_idle_caches(const struct kw_domain *domain, bool thorough)
{
    uint32_t made = __atomic_load_n(&domain->control->slots_made, __ATOMIC_ACQUIRE);
    for (struct kw_slot *slot = domain->slots; slot < domain->slots + made; slot++) {
        if (!thorough && !kw_books_of(domain)->earned_by_caches)
            return;
        uint32_t idle = KW_ONCE(slot->idle);
        if ((thorough || slot->cache.allowance.earned) &&
            __sync_bool_compare_and_swap(&slot->state, idle, 0)) {
            shrink(domain, &slot->cache, 0);
            __atomic_store_n(&slot->state, idle, __ATOMIC_RELEASE);
        }
    }
}

/* The heap is full, but for what has been kept at hand. */
static void make_room(const struct kw_domain *domain, struct kw_cache *cache)
{
    if (cache)
        shrink(domain, cache, 0);
    empty_idle_caches(domain, true);
    kw_runs_purge(domain, true);
}

static void purge_and_unlock(const struct kw_domain *domain, uint64_t mask)
{
    if (kw_runs_need_purge(domain)) {
        empty_idle_caches(domain, false);
        kw_runs_purge(domain, false);
    }
    kw_unlock(&domain->control->heap.lock, mask);
}

static struct kw_block *any_block(const struct kw_domain *domain, size_t class)
{
    struct kw_block *block = kw_span_reuse(domain, class);
    if (!block)
        block = kw_span_cut(domain, class);
    return block ? block : kw_span_add(domain, class);
}

static void stock(const struct kw_domain *domain, struct kw_cache *cache, size_t class)
{
    size_t weight = (size_t)kw_class_weight(class);
    /* Caching a block touches it, and on mprotect every resident page makes each gate dearer. */
    size_t new_blocks = kw_fixed.back_end.dear_pages ? KW_PAGE / 2 / kw_class_sizes[class] : BATCH;
    size_t fetched = weight;
    for (; fetched <= BATCH; fetched += weight) {
        struct kw_block *block = kw_span_reuse(domain, class);
        if (!block && new_blocks--)
            block = kw_span_cut(domain, class);
        if (!block)
            break;
        kw_cache_push(cache, class, block);
    }
    note_fetched(domain, cache, fetched);
}

struct kw_block *kw_depot_take(const struct kw_domain *domain, struct kw_cache *cache, size_t class)
{
    uint64_t mask = kw_lock(&domain->control->heap.lock);
    struct kw_block *block = any_block(domain, class);
    if (!block) {
        make_room(domain, cache);
        block = any_block(domain, class);
    }
    if (block && cache)
        stock(domain, cache, class);
    kw_unlock(&domain->control->heap.lock, mask);
    return block;
}

void *kw_depot_take_large(const struct kw_domain *domain, struct kw_cache *cache, uint32_t length,
                          size_t alignment, bool *clean)
{
    uint32_t slack = kw_units_for(alignment) - 1;
    if (length + slack > domain->heap.size >> KW_UNIT_SHIFT)
        return NULL;
    uint64_t mask = kw_lock(&domain->control->heap.lock);
    struct kw_run run = kw_run_take(domain, length + slack, clean);
    if (!run.length) {
        make_room(domain, cache);
        run = kw_run_take(domain, length + slack, clean);
    }
    void *block = NULL;
    if (run.length) {
        block =
            (void *)(((uintptr_t)kw_unit_address(domain, run.first) + alignment - 1) & -alignment);
        uint32_t first = kw_unit_of(domain, block);
        kw_map_of(domain)[first] = (struct kw_unit){KW_TAG_LARGE | KW_TAG_ALLOCATED, length};
        kw_run_give(domain, (struct kw_run){run.first, first - run.first});
        kw_run_give(domain, (struct kw_run){first + length, slack - (first - run.first)});
        if (cache && kw_cache_bin(length) < KW_CACHED_RUN_BINS)
            note_fetched(domain, cache, length * KW_UNIT);
    }
    kw_unlock(&domain->control->heap.lock, mask);
    return block;
}

void kw_depot_give(const struct kw_domain *domain, struct kw_cache *cache, size_t class,
                   struct kw_block *block)
{
    uint64_t mask = kw_lock(&domain->control->heap.lock);
    if (cache)
        overflow(domain, cache, (size_t)kw_class_weight(class));
    kw_span_give(domain, class, block);
    purge_and_unlock(domain, mask);
}

void kw_depot_give_large(const struct kw_domain *domain, struct kw_cache *cache, struct kw_run run)
{
    uint64_t mask = kw_lock(&domain->control->heap.lock);
    if (cache)
        overflow(domain, cache, run.length * KW_UNIT);
    kw_run_give(domain, run);
    purge_and_unlock(domain, mask);
}

bool kw_depot_resize(const struct kw_domain *domain, struct kw_run run, uint32_t length)
{
    uint64_t mask = kw_lock(&domain->control->heap.lock);
    bool done = true;
    if (length > run.length)
        done = kw_run_take_at(domain, (struct kw_run){run.first + run.length, length - run.length});
    else
        kw_run_give(domain, (struct kw_run){run.first + length, run.length - length});
    if (done)
        kw_map_of(domain)[run.first].value = length;
    purge_and_unlock(domain, mask);
    return done;
}

bool kw_depot_holds(const struct kw_domain *domain, const struct kw_block *block)
{
    uint64_t mask = kw_lock(&domain->control->heap.lock);
    /* If it was free, its span may have gone by now. */
    unsigned kind = kw_map_of(domain)[kw_unit_of(domain, block)].tag & KW_TAG_KIND;
    bool held = kind - 1 >= KW_SIZE_CLASSES || kw_span_holds(domain, block);
    kw_unlock(&domain->control->heap.lock, mask);
    return held;
}
