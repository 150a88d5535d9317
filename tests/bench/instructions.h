/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_BENCH_INSTRUCTIONS_H
#define KEYWALL_TESTS_BENCH_INSTRUCTIONS_H

#include <stdint.h>

/*
 * In a guest that counts instructions, the TSC advances by one for each instruction, the kernel's
 * included, and for each round of a REP prefix. Anywhere else these functions measure TSC cycles.
 */
static inline uint64_t read_counter(void)
{
    uint32_t low, high;

    __asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
}

/* The lowest of several rounds, which leaves out cold starts and most timer interrupts. */
static inline double cost_per_call(void (*operation)(void), unsigned calls)
{
    uint64_t lowest = UINT64_MAX;

    for (int round = 0; round < 7; round++) {
        uint64_t start = read_counter();

        for (unsigned call = 0; call < calls; call++)
            operation();
        uint64_t cost = read_counter() - start;

        if (cost < lowest)
            lowest = cost;
    }
    return (double)lowest / calls;
}

#endif
