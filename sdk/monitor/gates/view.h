/* SPDX-License-Identifier: Apache-2.0 */
/* The mprotect back end: one view of memory for the process, changed at each crossing. */
#ifndef KEYWALL_MONITOR_VIEW_H
#define KEYWALL_MONITOR_VIEW_H

#include "sdk/monitor/state.h"

/* Closes a domain that has just been made. */
void kw_view_adopt(const struct kw_domain *domain);

/* For view.S, on the caller's stack. */
struct kw_view_call {
    struct kw_slot *slot;
    uintptr_t target;
};
struct kw_view_call kw_view_enter(uint32_t selector, uintptr_t caller_sp, uintptr_t caller_rbx);
void kw_view_leave(struct kw_slot *slot);
uintptr_t kw_view_caller_sp(uintptr_t sp);
uint32_t kw_view_step_out(void);
void kw_view_step_in(uint32_t view);

/* Around a signal handler, with signals blocked. The thread may be anywhere in a crossing. */
uint32_t kw_view_suspend(void);
void kw_view_resume(uint32_t view);

/* For the monitor's operations, with signals blocked. */
void kw_view_borrow(const struct kw_domain *domain);
void kw_view_return(const struct kw_domain *domain);
/* Every domain is borrowed from before the first of these until after the second. */
void kw_view_before_fork(void);
void kw_view_after_fork(bool child);

#endif
