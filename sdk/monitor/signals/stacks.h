/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Each thread has a signal stack and a record, both the monitor's. A signal that interrupts a
 * domain leaves the domain's registers parked in the record until the handler returns.
 */
#ifndef KEYWALL_MONITOR_STACKS_H
#define KEYWALL_MONITOR_STACKS_H

#include "sdk/monitor/signals/frame.h"

#define KW_MAX_PARKED 16

/* What a new thread needs before it gives up the monitor's rights. */
struct kw_cradle {
    stack_t signal_stack;
    uintptr_t birth;
};

struct kw_thread {
    struct kw_cradle cradle;
    long tid; /* 0 while the record is free. */
    uint64_t parkings;
    struct {
        uintptr_t handler_frame;
        uint64_t age; /* 0 while the place is free. */
        uint32_t view;
    } parked[KW_MAX_PARKED];
    _Alignas(64) uint8_t space[];
};

void kw_signal_stacks_start_up(void);

size_t kw_thread_limit(void);
struct kw_thread *kw_thread_number(size_t number);
/* The thread whose signal stack holds the address, or NULL. */
struct kw_thread *kw_thread_at(uintptr_t address);
/* Makes the record and its signal stack usable. Once for each number. */
long kw_thread_make(size_t number);
stack_t kw_signal_stack_of(const struct kw_thread *thread);
/* Whether signal stacks are closed to outside code. */
bool kw_frames_are_private(void);

/* When no place is free, takes the oldest: a handler that left by siglongjmp never frees its. */
void kw_park(struct kw_thread *thread, const struct kw_frame *frame, uintptr_t handler_frame,
             uint32_t view);
/* Puts what was parked for the handler's frame, if anything, back in "frame", which may be NULL. */
bool kw_unpark(struct kw_thread *thread, uintptr_t handler_frame, struct kw_frame *frame,
               uint32_t *view);

#endif
