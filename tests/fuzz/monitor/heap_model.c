/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/fuzz/monitor/heap_model.h"

#include "sdk/monitor/memory/arena.h"

#include <stdlib.h>
#include <string.h>

#define MAX_HEAP (256UL << 20)
#define HUGE_PAGE (2UL << 20)
#define STACK_SHIFT 30
#define GRAIN 16
#define BLOCKS 4096
/* Of a longer block, only this much of the start and the end is written and read. */
#define EDGE (72UL << 10)
/* An input ends once it has had this many bytes written. */
#define MAX_WORK (8UL << 20)

static struct kw_grant_domain rule = {.name = "model"};
static struct kw_slot slots[HEAP_SLOTS];
static struct kw_domain shared = {.slots = slots, .stack_shift = STACK_SHIFT, .rule = &rule};
static __thread struct kw_domain own;
static __thread struct kw_slot *own_slot;
static bool growth_denied;

bool kw_domain_grow(const struct kw_domain *domain, uintptr_t end)
{
    struct kw_control *control = domain->control;
    CHECK(end <= kw_end(domain->heap));
    if (end <= control->extent)
        return true;
    if (growth_denied)
        return false;
    CHECK(kw_mprotect(kw_between(control->extent, end), PROT_READ | PROT_WRITE) == 0);
    control->extent = end;
    return true;
}

void heap_deny_growth(bool denied)
{
    growth_denied = denied;
}

void heap_create(size_t size, bool strict, bool dear_pages)
{
    static uintptr_t start;
    CHECK(size <= MAX_HEAP);
    /* One unit past a huge page, so that no larger alignment comes by luck. */
    if (!start)
        start = (kw_map_anonymous(MAX_HEAP + 2 * HUGE_PAGE, PROT_NONE) & -HUGE_PAGE) + HUGE_PAGE +
                KW_UNIT;
    CHECK(mmap((void *)start, size, PROT_NONE, KW_RESERVED | MAP_FIXED, -1, 0) != MAP_FAILED);
    shared.heap = (struct kw_range){start, size};
    free(shared.control);
    shared.control = calloc(1, sizeof(struct kw_control) + size / KW_UNIT * sizeof(uint32_t));
    shared.control->extent = start;
    shared.control->slots_made = HEAP_SLOTS;
    for (size_t i = 0; i < HEAP_SLOTS; i++)
        slots[i] = (struct kw_slot){.state = 1 << KW_BIT_FREE, .idle = 1 << KW_BIT_FREE};
    rule.kind = strict ? KW_KIND_SDK : KW_KIND_PROTECT;
    kw_fixed.back_end.dear_pages = dear_pages;
    own_slot = NULL;
    growth_denied = false;
}

/* The stacks are placed so that the slot's is the one that this thread is on. */
const struct kw_domain *heap_enter(unsigned slot)
{
    const size_t stack = 1UL << STACK_SHIFT;
    if (own_slot)
        __atomic_store_n(&own_slot->state, own_slot->idle, __ATOMIC_RELEASE);
    own_slot = slot < HEAP_SLOTS ? &slots[slot] : NULL;
    while (own_slot && !__sync_bool_compare_and_swap(&own_slot->state, own_slot->idle, 0))
        kw_syscall(SYS_sched_yield);
    own = shared;
    own.stacks =
        (struct kw_range){kw_stack_pointer() - stack / 2 - slot * stack, HEAP_SLOTS * stack};
    return &own;
}

struct block {
    uint8_t *bytes;
    size_t size; /* All that kw_heap_block_size() promises. */
    uint8_t fill;
};

static struct block blocks[BLOCKS];
static uint8_t taken[MAX_HEAP / GRAIN];
static size_t work;

static bool all_are(const uint8_t *bytes, size_t size, uint8_t fill)
{
    return !size || (*bytes == fill && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static bool holds(const uint8_t *bytes, size_t size, uint8_t fill)
{
    size_t edge = kw_min(size, EDGE);
    return all_are(bytes, edge, fill) && all_are(bytes + size - edge, edge, fill);
}

static uint8_t *grains_of(const struct block *block)
{
    return taken + ((uintptr_t)block->bytes - own.heap.start) / GRAIN;
}

static void record(struct block *block, void *bytes, size_t size)
{
    static uint8_t turn;
    *block = (struct block){bytes, kw_heap_block_size(&own, bytes), (uint8_t)(1 + turn++ % 255)};
    CHECK(block->size >= size && ((uintptr_t)bytes | block->size) % GRAIN == 0);
    CHECK(kw_contains(own.heap, (uintptr_t)bytes));
    CHECK(block->size <= own.control->extent - (uintptr_t)bytes);
    CHECK(!memchr(grains_of(block), true, block->size / GRAIN));
    memset(grains_of(block), true, block->size / GRAIN);
    size_t edge = kw_min(block->size, EDGE);
    memset(block->bytes, block->fill, edge);
    memset(block->bytes + block->size - edge, block->fill, edge);
    work += edge + block->size / GRAIN + 256;
}

static struct block forget(struct block *block)
{
    struct block was = *block;
    if (was.bytes) {
        CHECK(holds(was.bytes, was.size, was.fill));
        CHECK(kw_heap_block_size(&own, was.bytes) == was.size);
        memset(grains_of(&was), false, was.size / GRAIN);
    }
    *block = (struct block){0};
    return was;
}

static void release(struct block *block)
{
    void *bytes = forget(block).bytes;
    if (bytes)
        (kw_is_strict(&own) ? kw_heap_wipe_and_free : kw_heap_free)(&own, bytes);
}

static void allocate(struct block *block, size_t size, bool zeroed)
{
    release(block);
    void *bytes = kw_is_strict(&own) ? kw_heap_allocate_wiped(&own, size)
                  : zeroed           ? kw_heap_allocate_zeroed(&own, size)
                                     : kw_heap_allocate(&own, size);
    if (!bytes)
        return;
    if (kw_is_strict(&own) || zeroed)
        CHECK(holds(bytes, kw_is_strict(&own) ? kw_heap_block_size(&own, bytes) : size, 0));
    record(block, bytes, size);
}

static void allocate_aligned(struct block *block, size_t alignment, size_t size)
{
    release(block);
    void *bytes = kw_heap_allocate_aligned(&own, alignment, size);
    CHECK((uintptr_t)bytes % alignment == 0);
    if (bytes)
        record(block, bytes, size);
}

static void resize(struct block *block, size_t size)
{
    struct block was = forget(block);
    uint8_t *bytes = kw_heap_resize(&own, was.bytes, size);
    CHECK(bytes || size > was.size);
    CHECK(all_are(bytes ? bytes : was.bytes, kw_min(kw_min(size, was.size), EDGE), was.fill));
    CHECK((bytes && size < was.size) || holds(bytes ? bytes : was.bytes, was.size, was.fill));
    record(block, bytes ? bytes : was.bytes, bytes ? size : was.size);
    work += bytes && bytes != was.bytes ? was.size : 0;
}

static void reset(void)
{
    for (size_t i = 0; i < BLOCKS; i++)
        forget(&blocks[i]);
    kw_heap_reset(&own);
    for (size_t i = 0; i < HEAP_SLOTS; i++)
        slots[i].cache = (struct kw_cache){0};
    work += BLOCKS * GRAIN;
}

/* Each power of two up to 16 MiB is about as likely as the next. Some sizes fit no heap. */
static size_t take_size(struct input *input)
{
    size_t power = take_number(input, 1);
    size_t fraction = take_number(input, 2);
    return power == 255 ? SIZE_MAX - fraction : fraction << power % 25 >> 16;
}

static void step(struct input *input)
{
    size_t operation = take_number(input, 1) % 16;
    size_t first = take_number(input, 1) * (BLOCKS / 256);
    size_t number = take_number(input, 1);
    size_t size = take_size(input);
    struct block *block = &blocks[first];
    if (operation < 4) {
        allocate(block, size, operation % 2);
    } else if (operation < 6) {
        release(block);
    } else if (operation < 8 && block->bytes && !kw_is_strict(&own)) {
        resize(block, size);
    } else if (operation < 9) {
        allocate_aligned(block, 1UL << number % 24, size);
    } else if (operation < 11) {
        for (size_t i = 0; i < 4 * number && work < MAX_WORK; i++)
            allocate(&blocks[(first + i) % BLOCKS], size % (256UL << 10), operation % 2);
    } else if (operation < 13) {
        for (size_t i = 0; i < 4 * number; i++)
            release(&blocks[(first + i * (1 + size % 4)) % BLOCKS]);
    } else if (operation < 15) {
        heap_enter(number % (HEAP_SLOTS + 1));
    } else if (number < 16) {
        reset();
    } else {
        heap_deny_growth(number < 64);
    }
}

void heap_play(struct input input)
{
    static const size_t sizes[] = {64UL << 10, 720UL << 10, 8UL << 20, 64UL << 20};
    size_t choices = take_number(&input, 1);
    heap_create(sizes[choices % 4], choices & 4, choices & 8);
    heap_enter(0);
    size_t kept_size = choices & 16 ? 20000 : 0;
    uint8_t *kept = kept_size ? memset(kw_heap_keep(&own, kept_size), 0xff, kept_size) : NULL;
    for (work = 0; input.size && work < MAX_WORK;)
        step(&input);
    for (size_t i = 0; i < BLOCKS; i++)
        release(&blocks[i]);
    CHECK(all_are(kept, kept_size, 0xff));
    /* Nothing was lost: all the rest of the heap is one block again. */
    heap_deny_growth(false);
    allocate(blocks, own.heap.size - (kept_size + KW_UNIT - 1) / KW_UNIT * KW_UNIT, true);
    CHECK(blocks->bytes);
    release(blocks);
}
