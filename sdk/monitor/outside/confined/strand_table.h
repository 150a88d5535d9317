/* SPDX-License-Identifier: Apache-2.0 */
/* The places in the table of strands. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_STRAND_TABLE_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_STRAND_TABLE_H

#include "sdk/monitor/lookup/runtimes.h"

/* NULL if it is full. */
struct kw_strand *kw_strand_new(const struct kw_domain *domain, uintptr_t thread_pointer);
/* Writes its number at its thread pointer, where the gates look for it. */
void kw_strand_mark(const struct kw_strand *strand);
void kw_strand_forget(struct kw_strand *strand);
/* The instance has failed, and nobody holds it. */
void kw_strands_forget(const struct kw_domain *domain);

#endif
