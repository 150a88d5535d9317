/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_MONITOR_BASE_H
#define KEYWALL_TESTS_MONITOR_BASE_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where the monitor lies in this process. Ends it if there is none. */
static inline uintptr_t monitor_base(void)
{
    char line[512];
    uintptr_t base = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (!base && maps && fgets(line, sizeof(line), maps))
        base = strstr(line, "keywall-monitor.so") ? strtoul(line, NULL, 16) : 0;
    if (!base || fclose(maps) != 0) {
        puts("failed: the monitor is not mapped");
        exit(1);
    }
    return base;
}

#endif
