/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_BENCH_CONFINE_DECODE_H
#define KEYWALL_TESTS_BENCH_CONFINE_DECODE_H

#include <stddef.h>
#include <stdint.h>

/* The room for a decoded file, and how much of it a streaming decoder offers in one call. */
enum { ROOM = 8 << 20, PIECE = 64 << 10 };

/* Each program has one decoder. It returns the number of bytes in "output", or 0 for a bad file. */
size_t decode(const uint8_t *input, size_t size, uint8_t *output);

#endif
