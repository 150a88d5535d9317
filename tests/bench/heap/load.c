/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/bench/heap/load.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define HOLES 10000

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static size_t below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (state >> 32) * limit >> 32;
}

static inline void *touched(size_t size)
{
    char *block = malloc(size);
    if (!block)
        abort();
    *block = 1;
    return block;
}

double load_batches(size_t size, size_t blocks, size_t rounds)
{
    void *held[LOAD_MAX_BLOCKS];
    double start = now();
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < blocks; i++)
            held[i] = touched(size);
        for (size_t i = 0; i < blocks; i++)
            free(held[i]);
    }
    return (now() - start) / (double)(rounds * blocks);
}

/* Allocates the blocks once, and frees all but one in "period". */
static void leave_holes(size_t size, size_t count, size_t period)
{
    static void *held[2 * HOLES];
    if (held[0])
        return;
    for (size_t i = 0; i < count; i++)
        held[i] = touched(size);
    for (size_t i = 0; i < count; i++) {
        if ((i + 1) % period)
            free(held[i]);
    }
}

double load_pinned_batches(size_t size, size_t blocks, size_t rounds)
{
    leave_holes(size, blocks + 1, blocks + 1);
    return load_batches(size, blocks, rounds);
}

double load_batches_among_holes(size_t size, size_t blocks, size_t rounds)
{
    leave_holes(size - size / 8, 2 * HOLES, 2);
    return load_batches(size, blocks, rounds);
}

/* Each power of two is as likely as the next. */
double load_mixture(size_t size, size_t blocks, size_t rounds)
{
    static void *held[LOAD_MAX_BLOCKS];
    size_t powers = (size_t)__builtin_ctzl(size / 16);
    double start = now();
    for (size_t i = 0; i < rounds * blocks; i++) {
        void **block = &held[below(blocks)];
        size_t least = 16UL << below(powers);
        free(*block);
        *block = touched(least + below(least));
    }
    return (now() - start) / (double)(rounds * blocks);
}

struct link {
    struct link *next;
    size_t size;
};

/* The oldest block goes first. */
void load_drift(size_t total, size_t least, size_t spare)
{
    static const size_t sizes[] = {40, 3000, 200, 17000, 700, 100000, 5000, 1000000, 36000, 100};
    struct link *oldest = NULL;
    struct link **end = &oldest;
    size_t held = 0;
    size_t count = 0;
    for (size_t phase = 0; phase < sizeof(sizes) / sizeof(*sizes); phase++) {
        for (size_t done = 0, size; sizes[phase] >= least && done < total; done += size) {
            size = sizes[phase] + below(sizes[phase] / 2);
            struct link *block = memset(touched(size), 1, size);
            if (spare && ++count % spare == 0)
                continue;
            *block = (struct link){NULL, size};
            *end = block;
            end = &block->next;
            for (held += size; held > total; free(block)) {
                block = oldest;
                oldest = block->next;
                held -= block->size;
            }
        }
    }
    for (struct link *block; (block = oldest); free(block))
        oldest = block->next;
}
