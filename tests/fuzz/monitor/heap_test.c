/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/fuzz/monitor/heap_model.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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

TEST(heap_catches_a_second_free_of_a_small_block_in_the_cache_or_the_span)
{
    start(MIB, false);
    void *blocks[] = {allocate(48), allocate(48), allocate(48)};
    release(blocks[0]);
    release(blocks[1]);
    CHECK(is_refused(blocks[0]));
    release(allocate(512 * KIB));
    CHECK(!domain->slots->cache.blocks[2] && is_refused(blocks[0]) && is_refused(blocks[1]));
}

TEST(heap_frees_a_block_whose_owner_made_it_look_free)
{
    start(MIB, false);
    char *block = allocate(48);
    char when_free[16];
    release(block);
    memcpy(when_free, block, sizeof(when_free));
    CHECK(allocate(48) == block);
    release(memcpy(block, when_free, sizeof(when_free)));
    CHECK(allocate(48) == block && allocate(48) != block);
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

TEST(heap_keeps_no_block_outside_itself_whatever_its_state_says)
{
    start(MIB, true);
    memset(&domain->control->heap, 0xff, sizeof(domain->control->heap));
    CHECK(!kw_heap_keep(domain, 1) && !kw_heap_keep(domain, 100 * KIB));
}

static size_t resident(void)
{
    static unsigned char pages[256 * MIB / KW_PAGE];
    size_t size = 0;
    CHECK(mincore((void *)domain->heap.start, domain->heap.size, pages) == 0);
    for (size_t i = 0; i < domain->heap.size / KW_PAGE; i++)
        size += (pages[i] & 1) * KW_PAGE;
    return size;
}

/* Returns a list, linked by the first word of each block. */
static void **hoard(size_t size, size_t count)
{
    void **list = NULL;
    while (count--) {
        void **block = allocate(size);
        *block = list;
        list = block;
    }
    return list;
}

static void release_all(void **list)
{
    for (void **block; (block = list); release(block))
        list = *block;
}

TEST(heap_gives_back_what_is_free_below_a_block_that_stays)
{
    for (size_t size = 250; size < MIB; size *= 4) {
        start(256 * MIB, false);
        void **list = hoard(size, 32 * MIB / size);
        for (void **block = list; block; block = *block)
            memset(block + 1, 1, size - sizeof(*block));
        allocate(size);
        CHECK(resident() >= 30 * MIB);
        release_all(list);
        CHECK(resident() < 512 * KIB);
    }
}

TEST(heap_splits_no_huge_page_where_pages_are_dear)
{
    heap_create(64 * MIB, false, true);
    domain = heap_enter(0);
    allocate(3 * MIB);
    char *holed = memset(allocate(MIB), 1, MIB);
    allocate(MIB);
    char *large = memset(allocate(9 * MIB), 1, 9 * MIB);
    allocate(MIB);
    release(holed);
    release(large);
    size_t head = -(uintptr_t)large % (2 * MIB);
    size_t tail = (uintptr_t)(large + 9 * MIB) % (2 * MIB);
    CHECK(holed[MIB - 1] && large[head - 1] && large[9 * MIB - 1]);
    CHECK(!large[head] && !large[9 * MIB - tail - 1]);
}

TEST(heap_takes_back_what_an_idle_slot_caches)
{
    for (int full = 0; full < 2; full++) {
        start(256 * MIB, false);
        for (int i = 0; i < 3; i++)
            release(memset(allocate(4 * MIB), 1, 4 * MIB));
        CHECK(resident() >= 4 * MIB);
        domain = heap_enter(1);
        release(allocate(full ? 256 * MIB : 100 * MIB));
        CHECK(resident() < 512 * KIB);
    }
}

TEST(heap_leaves_the_cache_of_a_busy_slot_alone)
{
    start(MIB, false);
    void *block = allocate(100);
    release(block);
    domain = heap_enter(1);
    domain->slots[0].state = 0;
    CHECK(!kw_heap_allocate(domain, MIB) && domain->slots[0].state == 0);
    domain->slots[0].state = domain->slots[0].idle;
    domain = heap_enter(0);
    CHECK(allocate(100) == block);
}

TEST(heap_resizes_a_large_block_where_it_lies)
{
    start(64 * MIB, false);
    void *block = allocate(MIB);
    void *after[] = {allocate(20 * MIB), allocate(MIB)};
    release(after[0]);
    release(after[1]);
    for (size_t size = 2 * MIB; size <= 64 * MIB; size *= 2)
        CHECK(kw_heap_resize(domain, block, size) == block);
    CHECK(kw_heap_resize(domain, block, MIB) == block);
    allocate(63 * MIB);
}

/* Once the loop is warm, the system call with which the lock starts is fatal. */
static void loop_without_the_lock(size_t size)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    for (int round = 0; round < 100; round++) {
        if (round == 10)
            CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                        &(struct sock_fprog){KW_COUNT(steps), steps}) == 0);
        release_all(hoard(size, kw_min(100, 1 + MIB / size)));
    }
    kw_syscall(SYS_exit_group, 0);
}

TEST(heap_takes_no_lock_in_a_loop_of_any_size)
{
    for (size_t size = 16; size <= 16 * MIB; size += size / 2 + 1) {
        int status;
        start(256 * MIB, false);
        pid_t child = fork();
        if (child == 0)
            loop_without_the_lock(size);
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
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
