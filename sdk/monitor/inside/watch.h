/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Under "keywall learn", finds the program's writes to copies that it should only read. They raise
 * no fault, but the library never sees them, and a read-only domain would stop them.
 */
#ifndef KEYWALL_MONITOR_INSIDE_WATCH_H
#define KEYWALL_MONITOR_INSIDE_WATCH_H

#include "sdk/monitor/base/state.h"

/* Both take bytes of the mirror. The second counts a change since the first. */
void kw_watch(const struct kw_domain *domain, struct kw_range copy);
void kw_unwatch(const struct kw_domain *domain, struct kw_range copy);

/* At exit, under any grant. */
void kw_watch_finish(void);

#endif
