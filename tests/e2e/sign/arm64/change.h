/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_CHANGE_H
#define KEYWALL_TESTS_CHANGE_H

#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#define SAVED_RETURN_ADDRESS (((volatile uintptr_t *)__builtin_frame_address(0))[1])

static inline void diverted(void)
{
    puts("diverted");
    fflush(stdout);
    _exit(42);
}

#endif
