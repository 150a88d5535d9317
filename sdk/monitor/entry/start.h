/* SPDX-License-Identifier: Apache-2.0 */
/* Start-up, before any of the program's code has run. A failure ends the process. */
#ifndef KEYWALL_MONITOR_ENTRY_START_H
#define KEYWALL_MONITOR_ENTRY_START_H

#include "sdk/monitor/base/sys.h"

/* False if no policy applies to this program, in which case nothing has changed. */
bool kw_start(void);

#endif
