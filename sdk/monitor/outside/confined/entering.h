/* SPDX-License-Identifier: Apache-2.0 */
/* Takes one of a confined domain's stacks, and goes through its gate. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_ENTERING_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_ENTERING_H

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/runtimes.h"

/* If the instance can fail, the caller sets the crossing's "escape" next. */
void kw_confined_begin(struct kw_crossing *crossing, struct kw_strand *strand);
void kw_confined_enter(const struct kw_crossing *crossing, struct kw_call *call, uintptr_t target);
/* Once the crossing has ended. */
void kw_confined_finish(const struct kw_crossing *crossing);

/*
 * All three, for a call of the monitor's own, which has no stack arguments and lends nothing. The
 * caller holds the instance. It gives 0 if that fails, or if there is no strand.
 */
uintptr_t kw_confined_run(struct kw_strand *strand, struct kw_call *call, uintptr_t target);

#endif
