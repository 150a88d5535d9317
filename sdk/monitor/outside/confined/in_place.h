/* SPDX-License-Identifier: Apache-2.0 */
/* Making and ending the loans of lookup/lent.h. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_IN_PLACE_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_IN_PLACE_H

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/lent.h"

/* Until the crossing ends. */
struct kw_lent *kw_lend_in_place(struct kw_crossing *crossing, struct kw_range bytes);
/* Returns the most steps that one of its loans took, and leaves that loan's start in *busiest. */
size_t kw_end_loans_of(const struct kw_crossing *crossing, uintptr_t *busiest);

/* Until the owner passes it on to no heir. An owner of 0 never does. */
void kw_lend_kept(const struct kw_domain *domain, struct kw_range bytes, uintptr_t owner,
                  bool is_read);
void kw_pass_kept(const struct kw_domain *domain, uintptr_t owner, uintptr_t heir);

#endif
