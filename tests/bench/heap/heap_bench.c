/* SPDX-License-Identifier: Apache-2.0 */
/*
 * heap-bench time FUNCTION SIZE BLOCKS LIBRARY... prints the time that each library takes.
 * heap-bench drift TOTAL LEAST SPARE LIBRARY prints the resident KiB at the peak and at the end.
 */
#include "tests/bench/heap/load.h"
#include "tests/e2e/subject/scenario.h"
#include "tests/resident.h"

#include <dlfcn.h>
#include <string.h>

#define TURNS 15
#define NANOSECONDS_A_TURN 1e6

static void *find(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW);
    void *function = handle ? dlsym(handle, name) : NULL;
    REQUIRE(function);
    return function;
}

/* In turns, so that both see the same load. */
static void compare(const char *name, size_t size, size_t blocks, char **libraries)
{
    load_timer *timers[2] = {find(libraries[0], name), find(libraries[1], name)};
    double best[2] = {1e99, 1e99};
    for (int i = 0; i < 2; i++)
        timers[i](size, blocks, 20);
    size_t rounds[2] = {20, 20};
    for (int turn = 0; turn < 2 * TURNS; turn++) {
        int i = turn % 2;
        double cost = timers[i](size, blocks, rounds[i]);
        rounds[i] = 20 + (size_t)(NANOSECONDS_A_TURN / cost) / blocks;
        best[i] = cost < best[i] ? cost : best[i];
    }
    printf("%f %f\n", best[0], best[1]);
}

static size_t number(const char *text)
{
    return strtoul(text, NULL, 10);
}

int main(int count, char **words)
{
    if (count == 7 && strcmp(words[1], "time") == 0) {
        compare(words[2], number(words[3]), number(words[4]), words + 5);
        return 0;
    }
    REQUIRE(count == 6 && strcmp(words[1], "drift") == 0);
    __auto_type drift = (__typeof__(&load_drift))find(words[5], "load_drift");
    drift(number(words[2]), number(words[3]), number(words[4]));
    printf("%ld %ld\n", proc_number("/proc/self/status", "VmHWM:"), resident_kibibytes());
    return 0;
}
