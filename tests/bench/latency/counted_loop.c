/* SPDX-License-Identifier: Apache-2.0 */
/* Prints what the counter makes of a loop of exactly 30,000 instructions, less an empty call. */
#include "tests/bench/instructions.h"

#include <stdio.h>

static unsigned rounds;

static void loop(void)
{
    unsigned left = rounds;

    __asm__ volatile("1: nop; dec %0; jnz 1b" : "+r"(left) : : "cc");
}

int main(void)
{
    rounds = 1;
    double overhead = cost_per_call(loop, 1);

    rounds += 10000;
    printf("%.0f\n", cost_per_call(loop, 1) - overhead);
    return 0;
}
