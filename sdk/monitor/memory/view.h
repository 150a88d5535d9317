/* SPDX-License-Identifier: Apache-2.0 */
/* The mprotect back end: one view of memory for the process, changed at each crossing. */
#ifndef KEYWALL_MONITOR_MEMORY_VIEW_H
#define KEYWALL_MONITOR_MEMORY_VIEW_H

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/frame.h"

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

/* base/back_end.h has the contracts of the rest. Signals are blocked for all but the first. */
long kw_view_protect(struct kw_range range, int protection, int pkey);
long kw_view_visit(const struct kw_domain *domain, kw_errand *errand, uintptr_t a, uintptr_t b,
                   uintptr_t c);
long kw_view_first_visit(const struct kw_domain *domain, kw_errand *errand, uintptr_t a,
                         uintptr_t b, uintptr_t c);
void kw_view_before_fork(void);
void kw_view_after_fork(bool child);
/* The thread may be anywhere in a crossing. */
uint32_t kw_view_suspend(void);
void kw_view_resume(uint32_t view);
bool kw_view_is_inside(const struct kw_frame *frame, const struct kw_local *local);
bool kw_view_is_in(const struct kw_frame *frame, const struct kw_local *local,
                   const struct kw_domain *domain);
void kw_view_begin_step(struct kw_frame *frame, const struct kw_domain *domain, uint32_t *opened);
void kw_view_end_step(struct kw_frame *frame, uint32_t opened);
uint32_t kw_view_step_bits(const struct kw_domain *domain);

#endif
