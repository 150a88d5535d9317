/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A futex lock that holds off signals, so that a handler can never wait for its own thread.
 * SIGSEGV stays open: the monitor needs it to report a violation.
 */
#ifndef KEYWALL_MONITOR_BASE_LOCK_H
#define KEYWALL_MONITOR_BASE_LOCK_H

#include "sdk/monitor/base/sys.h"

#define KW_SIGNAL_BIT(number) (1UL << ((number)-1))

struct kw_lock {
    uint32_t state; /* 0 free, 1 held, 2 held with waiters. */
};

/* Returns the signal mask to hand back to kw_unlock(). */
uint64_t kw_lock(struct kw_lock *lock);
void kw_unlock(struct kw_lock *lock, uint64_t mask);

uint64_t kw_block_signals(void);
void kw_restore_signals(uint64_t mask);

/* For callers whose signals are blocked already. */
void kw_acquire(struct kw_lock *lock);
void kw_release(struct kw_lock *lock);

#endif
