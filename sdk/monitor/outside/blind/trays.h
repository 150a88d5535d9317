/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A blind library finds each buffer or struct on a tray of its own, which ends at a closed page. A
 * strand keeps its trays from call to call.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_BLIND_TRAYS_H
#define KEYWALL_MONITOR_OUTSIDE_BLIND_TRAYS_H

#include "sdk/monitor/outside/blind/passage.h"

/* The address of so many bytes, with whatever the library last left there. */
uintptr_t kw_tray(const struct kw_spot *spot, const struct kw_rule *rule, size_t size);

/*
 * A program may offer all of a large input in call after call. This tray stays closed, and is
 * filled as the library's reads fault.
 */
uintptr_t kw_tray_owed(const struct kw_spot *spot, const struct kw_rule *rule,
                       struct kw_range bytes);

void kw_trays_return(const struct kw_passage *passage);

#endif
