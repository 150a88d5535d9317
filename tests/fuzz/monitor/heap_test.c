/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/fuzz/monitor/heap_model.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define KIB (1UL << 10)
#define MIB (1UL << 20)

static const struct kw_domain *domain;

static void start(size_t size, bool strict)
{
    heap_create(size, strict, false);
    domain = heap_enter(0);
}

static void *allocate(size_t size)
{
    void *block = kw_heap_allocate(domain, size);
    CHECK(block);
    return block;
}

static void release(void *block)
{
    (kw_is_strict(domain) ? kw_heap_wipe_and_free : kw_heap_free)(domain, block);
}

static bool is_refused(void *block)
{
    return crashes(release, block, "a block that is not allocated");
}

TEST(heap_of_each_kind_agrees_with_the_model)
{
    uint8_t bytes[1200];
    for (unsigned kind = 0, seed = 1; kind < 32; kind++) {
        for (size_t i = 0; i < sizeof(bytes); i++)
            bytes[i] = (uint8_t)(i ? (unsigned)rand_r(&seed) >> 8 : kind);
        heap_play((struct input){bytes, sizeof(bytes)});
    }
}

TEST(heap_refuses_what_it_has_no_room_for)
{
    start(MIB, false);
    const size_t sizes[] = {MIB + 1, 1UL << 46, SIZE_MAX - KW_UNIT, SIZE_MAX};
    void *block = allocate(100 * KIB);
    for (size_t i = 0; i < KW_COUNT(sizes); i++) {
        CHECK(!kw_heap_allocate(domain, sizes[i]) && !kw_heap_allocate_zeroed(domain, sizes[i]));
        CHECK(!kw_heap_allocate_aligned(domain, 64, sizes[i]));
        CHECK(!kw_heap_resize(domain, block, sizes[i]));
    }
    CHECK(!kw_heap_allocate_aligned(domain, 1UL << 63, 1));
    release(block);
    allocate(MIB);
    CHECK(!kw_heap_allocate(domain, 1));
}

TEST(heap_goes_on_after_the_domain_could_not_grow)
{
    start(MIB, false);
    heap_deny_growth(true);
    CHECK(!kw_heap_allocate(domain, 1) && !kw_heap_allocate(domain, MIB));
    heap_deny_growth(false);
    allocate(MIB);
}

TEST(heap_catches_a_second_free)
{
    for (size_t size = 16, strict = 0; size <= 8 * MIB; size += size * 3 / 2, strict ^= 1) {
        start(64 * MIB, strict);
        void *block = allocate(size);
        allocate(size);
        release(block);
        CHECK(is_refused(block));
    }
}

TEST(heap_catches_a_second_free_of_a_large_block_from_any_slot_at_any_time)
{
    for (size_t size = 16 * KIB + 1; size <= MIB; size += size / 2) {
        start(64 * MIB, false);
        void *blocks[] = {allocate(size), allocate(size), allocate(size)};
        release(blocks[1]);
        release(blocks[0]);
        memset(blocks[1], 0x55, 64);
        domain = heap_enter(1);
        CHECK(is_refused(blocks[1]));
    }
}

TEST(heap_catches_a_free_of_what_is_no_block)
{
    start(64 * MIB, false);
    char *small = allocate(64);
    char *medium = allocate(20 * KIB);
    char *large = allocate(MIB);
    char *wrong[] = {small + 8,       medium + 4 * KIB, large + 16,
                     large + KW_UNIT, large + 32 * MIB, (char *)&domain};
    for (size_t i = 0; i < KW_COUNT(wrong); i++)
        CHECK(is_refused(wrong[i]));
}

TEST(heap_reset_wipes_all_but_the_kept_block)
{
    start(MIB, true);
    char *kept = memset(kw_heap_keep(domain, 100), 1, 100);
    char *small = memset(allocate(100), 2, 100);
    char *large = memset(allocate(100 * KIB), 3, 100 * KIB);
    kw_heap_reset(domain);
    domain->slots->cache = (struct kw_cache){0};
    CHECK(kept[99] == 1 && !small[99] && !large[100 * KIB - 1]);
    CHECK(is_refused(kept) && is_refused(small) && is_refused(large));
    allocate(MIB - KW_UNIT);
}

static size_t *traded[64];

/* Each block has its size at both ends, and is freed by whichever thread finds it. */
static void *trade(void *slot)
{
    unsigned seed = (unsigned)(uintptr_t)slot;
    for (int i = 0; i < 20000; i++) {
        const struct kw_domain *own = heap_enter((unsigned)(uintptr_t)slot + i / 100 % 2);
        size_t words = 2 + (size_t)rand_r(&seed) % (1UL << rand_r(&seed) % 16);
        size_t *block = kw_heap_allocate(own, words * sizeof(*block));
        CHECK(block);
        block[0] = block[words - 1] = words;
        block = __atomic_exchange_n(&traded[rand_r(&seed) % 64], block, __ATOMIC_ACQ_REL);
        if (block) {
            CHECK(block[block[0] - 1] == block[0]);
            kw_heap_free(own, block);
        }
    }
    heap_enter(HEAP_NO_SLOT);
    return NULL;
}

TEST(heap_blocks_pass_between_threads)
{
    pthread_t threads[HEAP_SLOTS / 2];
    heap_create(256 * MIB, false, false);
    for (size_t i = 0; i < KW_COUNT(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, trade, (void *)(2 * i)) == 0);
    for (size_t i = 0; i < KW_COUNT(threads); i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}
