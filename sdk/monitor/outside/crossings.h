/* SPDX-License-Identifier: Apache-2.0 */
/* Giving back what a crossing holds. See inside/crossing.h. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CROSSINGS_H
#define KEYWALL_MONITOR_OUTSIDE_CROSSINGS_H

#include "sdk/monitor/inside/crossing.h"

/* The thread is outside, and about to jump to a frame at "sp". */
void kw_crossings_abandon(uintptr_t sp);

/* What the callback wrote goes back into the domain. */
void kw_loans_settle(struct kw_crossing *crossing);

#endif
