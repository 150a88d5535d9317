/* SPDX-License-Identifier: Apache-2.0 */
/* The code that was there before the monitor. */
#ifndef KEYWALL_MONITOR_CORE_CODE_FIRST_OBJECTS_H
#define KEYWALL_MONITOR_CORE_CODE_FIRST_OBJECTS_H

#include <stdbool.h>

/* Installs what the kernel mapped: the program, ld.so and the vdso. False for an unfit helper. */
bool kw_objects_start_up(void);

#endif
