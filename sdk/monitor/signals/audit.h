/* SPDX-License-Identifier: Apache-2.0 */
/* Carrying on after a violation: mode: audit, and "keywall learn". */
#ifndef KEYWALL_MONITOR_AUDIT_H
#define KEYWALL_MONITOR_AUDIT_H

#include "sdk/monitor/report.h"
#include "sdk/monitor/signals/frame.h"

/* The signals that the monitor needs for itself under this policy, beside SIGSEGV. */
uint64_t kw_borrowed_signals(void);

/* Counts a violation at its site, and returns whether this was the first there. */
bool kw_audit_count(const struct kw_violation *violation);
/* At exit: tells how often each site came up. */
void kw_audit_finish(void);

/* The rest are for the signal handler. */

/*
 * Lets the instruction that faulted run once, with the domain open to it. With no domain, lets a
 * confined library's instruction write the program's memory.
 */
void kw_step(struct kw_frame *frame, struct kw_local *local, const struct kw_domain *domain);
bool kw_step_has_opened(const struct kw_local *local, const struct kw_domain *domain);
/* True if the signal was the end of such a step. */
bool kw_step_finished(struct kw_frame *frame, struct kw_local *local);

#endif
