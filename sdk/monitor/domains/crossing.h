/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A crossing records, on the program's stack, that one of a domain's stacks waits for this thread:
 * during a callback from a protected library, or a call into a confined one. A longjmp past the
 * record gives back what it holds.
 */
#ifndef KEYWALL_MONITOR_CROSSING_H
#define KEYWALL_MONITOR_CROSSING_H

#include "sdk/monitor/domains/profile.h"

#define KW_MAX_LOANS 8

struct kw_crossing {
    struct kw_crossing *outer;
    const struct kw_domain *domain;
    size_t slot;
    uintptr_t confined_sp; /* As it was before. */
    /* Memory of the domain that the running callback may write, through the mirror. */
    size_t loan_count;
    struct kw_range loans[KW_MAX_LOANS];
    /* Confined only: blocks of the domain's heap that stand in for the program's buffers. */
    const uintptr_t *blocks; /* Ends with 0. */
    struct kw_call reply;    /* The results of the latest callback. */
};

void kw_crossing_begin(struct kw_crossing *crossing, const struct kw_domain *domain, size_t slot);
void kw_crossing_end(const struct kw_crossing *crossing);
/* The thread is outside, and about to jump to a frame at "sp". */
void kw_crossings_abandon(uintptr_t sp);

/* Publishes what a function returned. What the program may write goes back after the callback. */
uintptr_t kw_publish_result(const struct kw_domain *domain, const struct kw_rule *rule,
                            uintptr_t pointer, size_t size);
void kw_loans_settle(struct kw_crossing *crossing);

#endif
