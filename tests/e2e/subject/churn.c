/* SPDX-License-Identifier: Apache-2.0 */
/* The part of libsubject.so that works its allocator. */
#include "tests/e2e/subject/subject.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define BLOCKS 256
#define CHECK(condition)                                                                           \
    if (!(condition))                                                                              \
    return __LINE__

struct block {
    unsigned char *bytes;
    size_t size;
    unsigned char fill;
};

static int all_are(const unsigned char *bytes, size_t size, unsigned char fill)
{
    return !size || (bytes[0] == fill && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static size_t random_size(unsigned *seed)
{
    unsigned bits = rand_r(seed) % 500 ? rand_r(seed) % 18 : 23;
    return 1 + rand_r(seed) % (1U << bits);
}

static long replace(struct block *block, unsigned *seed)
{
    size_t size = random_size(seed);
    size_t alignment = (size_t)16 << rand_r(seed) % 14;
    unsigned char *old = block->bytes;
    CHECK(all_are(old, block->size, block->fill));
    switch (rand_r(seed) % 4) {
    case 0:
        block->bytes = realloc(old, size);
        CHECK(block->bytes);
        CHECK(all_are(block->bytes, size < block->size ? size : block->size, block->fill));
        break;
    case 1:
        free(old);
        block->bytes = calloc(size, 1);
        CHECK(block->bytes && all_are(block->bytes, size, 0));
        break;
    case 2:
        free(old);
        CHECK(posix_memalign((void **)&block->bytes, alignment, size) == 0);
        CHECK((uintptr_t)block->bytes % alignment == 0);
        break;
    default:
        free(old);
        block->bytes = malloc(size);
        CHECK(block->bytes);
    }
    CHECK((uintptr_t)block->bytes % 16 == 0 && malloc_usable_size(block->bytes) >= size);
    block->size = size;
    block->fill = (unsigned char)(1 + rand_r(seed) % 255);
    memset(block->bytes, block->fill, size);
    return 0;
}

long subject_churn(unsigned seed, long steps)
{
    struct block blocks[BLOCKS] = {0};
    volatile size_t huge = SIZE_MAX / 2 + 2;
    long line = 0;
    while (steps-- && !line)
        line = replace(&blocks[rand_r(&seed) % BLOCKS], &seed);
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i].bytes);
    CHECK(!calloc(huge, 2) && errno == ENOMEM);
    CHECK(!malloc(huge));

    /* libc allocates this one. */
    char *foreign = realpath("/", NULL);
    foreign = realloc(foreign, 100);
    CHECK(foreign && strcmp(foreign, "/") == 0);
    free(foreign);
    return line;
}

long subject_allocate_until_full(void)
{
    static void *volatile last;
    long mebibytes = 0;
    while (mebibytes < 64 && (last = malloc(1 << 20)))
        mebibytes++;
    return mebibytes;
}

void subject_free_twice(void)
{
    void *volatile block = malloc(100000);
    free(block);
    free(block);
}
