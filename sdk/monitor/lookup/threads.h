/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Each thread has a signal stack and a record, both the monitor's. A signal that interrupts a
 * domain leaves the domain's registers parked in the record until the handler returns.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_THREADS_H
#define KEYWALL_MONITOR_LOOKUP_THREADS_H

#include "sdk/monitor/base/state.h"

#define KW_MAX_THREADS 4096UL
#define KW_MAX_PARKED 16

/* What a new thread needs before it gives up the monitor's rights. */
struct kw_cradle {
    stack_t signal_stack;
    uintptr_t birth;
};

/* What goes with an interrupted domain's registers. */
struct kw_suspended {
    uint32_t view;
    bool fenced;
    uintptr_t thread_pointer; /* A strand's, or 0. */
};

struct kw_thread {
    struct kw_cradle cradle;
    uintptr_t ticket; /* See gates/pku_visit.S. */
    long tid;         /* 0 while the record is free. */
    size_t strand;    /* A hint. */
    uint64_t parkings;
    struct {
        uintptr_t handler_frame;
        uint64_t age; /* 0 while the place is free. */
        struct kw_suspended suspended;
    } parked[KW_MAX_PARKED];
    _Alignas(64) uint8_t space[];
};

_Static_assert(offsetof(struct kw_cradle, birth) == KW_CRADLE_BIRTH &&
                   offsetof(struct kw_thread, ticket) == KW_THREAD_TICKET,
               "layout.h");

/* How many records are usable. */
extern size_t kw_threads_made;

size_t kw_thread_limit(void);
struct kw_thread *kw_thread_number(size_t number);
/* The thread whose signal stack holds the address, or NULL. */
struct kw_thread *kw_thread_at(uintptr_t address);
stack_t kw_signal_stack_of(const struct kw_thread *thread);

static inline int kw_signal_stack_key(bool private)
{
    return private ? kw_fixed.domains[KW_MONITOR].pkey : kw_fixed.common_pkey;
}

#endif
