/* SPDX-License-Identifier: Apache-2.0 */
/* What the monitor counts under "keywall learn". Under any other grant, none of this does a thing.
 */
#ifndef KEYWALL_MONITOR_TALLY_H
#define KEYWALL_MONITOR_TALLY_H

#include "sdk/abi/tally.h"
#include "sdk/monitor/report.h"

/* NULL unless learning. */
extern struct kw_tally *kw_tally;

/* At start, once the domains exist and before their stubs do. */
void kw_tally_start_up(void);
void kw_tally_loaded(const struct kw_domain *domain, size_t data_size);
void kw_tally_other(const char *soname);

/* The latest call into the domain was the monitor's own, or will be counted again. */
void kw_tally_discount(const struct kw_domain *domain);

/* Inside the domain, for a block of its heap. */
void kw_tally_allocated(const struct kw_domain *domain, const void *block);
void kw_tally_freed(const struct kw_domain *domain, const void *block);

/* Returns whether it was counted here, and so needs no report. */
bool kw_tally_violation(const struct kw_violation *violation);

#endif
