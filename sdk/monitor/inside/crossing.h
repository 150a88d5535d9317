/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A crossing records, on the program's stack, that one of a domain's stacks waits for this thread:
 * during a callback from a protected library, or a call into a confined one. A longjmp past the
 * record gives back what it holds.
 */
#ifndef KEYWALL_MONITOR_INSIDE_CROSSING_H
#define KEYWALL_MONITOR_INSIDE_CROSSING_H

#include "sdk/monitor/base/call.h"
#include "sdk/monitor/base/state.h"

#define KW_MAX_LOANS 8

struct kw_lending;
struct kw_passage;
struct kw_strand;

struct kw_crossing {
    struct kw_crossing *outer;
    const struct kw_domain *domain;
    size_t slot;
    uintptr_t confined_sp; /* As it was before. */
    /* Memory of the domain that the running callback may write, through the mirror. */
    size_t loan_count;
    struct kw_range loans[KW_MAX_LOANS];
    /* Of a call into a confined library. */
    struct kw_strand *strand;
    const char
        *function; /* NULL for a call of the monitor's own, as are "lending" and "passage". */
    struct kw_lending *lending;
    bool has_lent; /* Something in place, until it returns. */
    /* Of one into a blind library. */
    struct kw_passage *passage;
    bool is_culprit; /* It made its instance fail. */
    size_t strings;  /* How many the running callback was handed. */
    void *escape[5]; /* See kw_stop(). */
};

static inline void kw_crossing_begin(struct kw_crossing *crossing, const struct kw_domain *domain,
                                     size_t slot)
{
    crossing->outer = kw_local.crossing;
    crossing->domain = domain;
    crossing->slot = slot;
    crossing->confined_sp = kw_local.confined_sp;
    crossing->loan_count = 0;
    crossing->function = NULL;
    crossing->lending = NULL;
    crossing->passage = NULL;
    crossing->has_lent = false;
    __atomic_store_n(&kw_local.crossing, crossing, __ATOMIC_RELEASE);
}

static inline const char *kw_function_of(const struct kw_crossing *crossing)
{
    return crossing->function ? crossing->function : "a constructor or a thread";
}

static inline void kw_crossing_end(const struct kw_crossing *crossing)
{
    kw_local.confined_sp = crossing->confined_sp;
    __atomic_store_n(&kw_local.crossing, crossing->outer, __ATOMIC_RELEASE);
}

#endif
