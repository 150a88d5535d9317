/* SPDX-License-Identifier: Apache-2.0 */
/* What the monitor counts under "keywall learn". Under any other grant, none of this does a thing.
 */
#ifndef KEYWALL_MONITOR_REPORT_TALLY_H
#define KEYWALL_MONITOR_REPORT_TALLY_H

#include "sdk/abi/tally.h"
#include "sdk/monitor/report/violation.h"

/* NULL unless learning. */
extern struct kw_tally *kw_tally;

/* For kw_counting_gate: each domain's counter, and its true gate. */
struct kw_counted {
    __u64 *calls;
    uintptr_t gate;
};
extern struct kw_counted kw_counted[KW_MAX_DOMAINS];
/* It also leaves the selector of each domain's latest call here. */
extern uint32_t kw_latest_calls[KW_MAX_DOMAINS];

/* For each grain of a heap: the number of the entry that allocated it, plus one. */
#define KW_GRAIN 16
extern uint16_t *kw_origins[KW_MAX_DOMAINS];

void kw_tally_loaded(const struct kw_domain *domain, size_t data_size);
void kw_tally_other(const char *soname);
void kw_tally_key_file(const char *path);

/* The latest call into the domain was the monitor's own, or will be counted again. */
void kw_tally_discount(const struct kw_domain *domain);

/* Inside the domain, for a block of its heap. */
void kw_tally_allocated(const struct kw_domain *domain, const void *block, size_t size);
void kw_tally_freed(const struct kw_domain *domain, size_t size);

/* Returns whether it was counted here, and so needs no report. */
bool kw_tally_violation(const struct kw_violation *violation);

#endif
