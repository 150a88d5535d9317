/* SPDX-License-Identifier: Apache-2.0 */
/* Running one instruction with more rights than its thread has. */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_STEP_H
#define KEYWALL_MONITOR_CORE_SIGNALS_STEP_H

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/state.h"

/*
 * Audit mode: lets the instruction that faulted run once, with the domain open to it. With no
 * domain, and in any mode, lets a confined library's instruction write the program's memory.
 */
void kw_step(struct kw_frame *frame, struct kw_local *local, const struct kw_domain *domain);
bool kw_step_has_opened(const struct kw_local *local, const struct kw_domain *domain);
/* True if the signal was the end of such a step. */
bool kw_step_finished(struct kw_frame *frame, struct kw_local *local);

#endif
