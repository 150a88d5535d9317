/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/heap/trader.h"

#include <stdlib.h>
#include <string.h>

#define PLACES 256

static size_t *left[PLACES];
static void **hoard;

/* A block has its length at both ends, and its address in the middle. */
void trader_trade(unsigned seed, long steps)
{
    while (steps--) {
        size_t words = 4 + (size_t)rand_r(&seed) % (1UL << rand_r(&seed) % 17);
        size_t *block = malloc(words * sizeof(*block));
        if (!block)
            continue;
        block[0] = block[words - 1] = words;
        block[words / 2] = (size_t)block;
        block = __atomic_exchange_n(&left[rand_r(&seed) % PLACES], block, __ATOMIC_ACQ_REL);
        if (block && (block[*block - 1] != *block || block[*block / 2] != (size_t)block))
            abort();
        free(block);
    }
}

size_t trader_hoard(size_t size, size_t total)
{
    size_t done = 0;
    for (void **block; done < total && (block = malloc(size)); done += size) {
        memset(block, 1, size);
        *block = hoard;
        hoard = block;
    }
    return done;
}

void trader_free_hoard(void)
{
    for (void **block; (block = hoard); free(block))
        hoard = *block;
}
