/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_RESIDENT_H
#define KEYWALL_TESTS_RESIDENT_H

#include "tests/e2e/subject/scenario.h"

#include <string.h>

/* The number after "key" in a file of /proc. */
static inline long proc_number(const char *path, const char *key)
{
    char line[256] = "";
    FILE *file = fopen(path, "r");
    REQUIRE(file);
    while (strncmp(line, key, strlen(key)) != 0)
        REQUIRE(fgets(line, sizeof(line), file));
    REQUIRE(fclose(file) == 0);
    return strtol(line + strlen(key), NULL, 10);
}

/* Not from statm: on 6.1 it lags by up to 64 faults for each thread. */
static inline long resident_kibibytes(void)
{
    return proc_number("/proc/self/smaps_rollup", "Rss:");
}

#endif
