/* SPDX-License-Identifier: Apache-2.0 */
/* Start-up, before any of the program's code has run. A failure ends the process. */
#ifndef KEYWALL_MONITOR_START_H
#define KEYWALL_MONITOR_START_H

#include <stdbool.h>

/* False if no policy applies to this program, in which case nothing has changed. */
bool kw_start(void);

/* The operation that does the part that needs the monitor's rights. It works once. */
long kw_start_inside(void);

#endif
