/* SPDX-License-Identifier: Apache-2.0 */
/* Making the detours of lookup/detours.h. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_DETOURS_H
#define KEYWALL_MONITOR_CORE_DOMAINS_DETOURS_H

#include "sdk/monitor/lookup/detours.h"

/* For a library's function. Returns the detour's stub. */
long kw_detour_add(const struct kw_detour *detour);
/* Frees those of a library that is about to be unmapped. */
void kw_detours_drop(struct kw_range library);
/* Makes the stubs of all that were added. */
long kw_detours_finish(void);

#endif
