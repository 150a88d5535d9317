/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_BENCH_CONFINE_SOURCE_H
#define KEYWALL_TESTS_BENCH_CONFINE_SOURCE_H

#include <stdint.h>
#include <string.h>

/* A file in memory, for a library's read callback. */
struct source {
    const uint8_t *bytes;
    size_t size, at;
};

static inline size_t read_source(struct source *source, void *buffer, size_t wanted)
{
    if (source->at >= source->size)
        return 0;
    size_t left = source->size - source->at, count = wanted < left ? wanted : left;

    memcpy(buffer, source->bytes + source->at, count);
    source->at += count;
    return count;
}

#endif
