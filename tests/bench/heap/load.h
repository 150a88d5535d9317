/* SPDX-License-Identifier: Apache-2.0 */
/* Work for an allocator. */
#ifndef KEYWALL_TESTS_BENCH_HEAP_LOAD_H
#define KEYWALL_TESTS_BENCH_HEAP_LOAD_H

#include <stddef.h>

#define LOAD_MAX_BLOCKS 1024

/* Each returns the CPU time of one malloc and one free, in nanoseconds. */
typedef double load_timer(size_t size, size_t blocks, size_t rounds);
/* Allocates the blocks, and then frees them. */
load_timer load_batches;
/* The same, in memory that lies below a block that stays, so that glibc can't give it back. */
load_timer load_pinned_batches;
/* The same, beside thousands of free runs that are a little too short. */
load_timer load_batches_among_holes;
/* Replaces one block at random by another, of 16 bytes to "size". */
load_timer load_mixture;

/*
 * Keeps "total" bytes allocated while their sizes change, and then frees them. No block is smaller
 * than "least". With "spare", one block in that many lives on.
 */
void load_drift(size_t total, size_t least, size_t spare);

#endif
