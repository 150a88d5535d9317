/* SPDX-License-Identifier: Apache-2.0 */
/* The shadow stack's memory. For the signal handler only. */
#ifndef KEYWALL_MONITOR_CORE_RETURNS_PAGES_H
#define KEYWALL_MONITOR_CORE_RETURNS_PAGES_H

#include "sdk/monitor/base/sys.h"

/* Makes the shadow of this stack word usable, or ends the process and says why. */
void kw_shadow_map(uintptr_t word);

#endif
