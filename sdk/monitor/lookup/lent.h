/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The program's bytes that confined libraries may write where they lie. Keys cover whole pages, so
 * such a write faults, and the monitor lets that one instruction run. Pages that lie wholly in a
 * loan get the domain's key instead, until the loan ends.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_LENT_H
#define KEYWALL_MONITOR_LOOKUP_LENT_H

#include "sdk/monitor/base/state.h"

#define KW_MAX_LENT 32768

struct kw_lent {
    const struct kw_domain *domain; /* Claims the record. */
    uintptr_t start;
    size_t size;           /* Set last, and cleared first. */
    uintptr_t owner;       /* A crossing, or what a profile's "kept by" gave. */
    struct kw_range keyed; /* The pages that have the domain's key. */
    uint32_t steps;
    bool is_kept;
    bool is_read; /* It may not be written, but the library must see what it writes there. */
};

extern struct kw_lent kw_lent[KW_MAX_LENT];
extern size_t kw_lent_count;

#define kw_each_lent(loan)                                                                         \
    for (struct kw_lent *loan = kw_lent;                                                           \
         (loan) < kw_lent + kw_min(KW_ONCE(kw_lent_count), KW_MAX_LENT); (loan)++)

/* The loan with the first byte, if loans cover all of them; or NULL. */
struct kw_lent *kw_lent_for(const struct kw_domain *domain, struct kw_range bytes);

/* A copy of such bytes would be a second place for the library to find them. */
bool kw_is_partly_lent(const struct kw_domain *domain, struct kw_range bytes);

#endif
