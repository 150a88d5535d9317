/* SPDX-License-Identifier: Apache-2.0 */
/* Making the detours of lookup/detours.h. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_DETOURS_H
#define KEYWALL_MONITOR_CORE_DOMAINS_DETOURS_H

#include "sdk/monitor/lookup/detours.h"

/* Returns the detour's stub; an equal detour gets the same. */
long kw_detour_add(const struct kw_detour *detour);
/* Makes the stubs of all that were added. */
long kw_detours_finish(void);

#endif
