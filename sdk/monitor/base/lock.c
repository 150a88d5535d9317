/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/lock.h"

#include <linux/futex.h>
#include <signal.h>

void kw_acquire(struct kw_lock *lock)
{
    if (__sync_bool_compare_and_swap(&lock->state, 0, 1))
        return;
    while (__atomic_exchange_n(&lock->state, 2, __ATOMIC_ACQUIRE) != 0)
        kw_syscall(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, 2);
}

void kw_release(struct kw_lock *lock)
{
    if (__atomic_exchange_n(&lock->state, 0, __ATOMIC_RELEASE) == 2)
        kw_syscall(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}

uint64_t kw_block_signals(void)
{
    uint64_t blocked = ~KW_SIGNAL_BIT(SIGSEGV);
    uint64_t mask = 0;
    kw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &mask, sizeof(mask));
    return mask;
}

void kw_restore_signals(uint64_t mask)
{
    kw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof(mask));
}

uint64_t kw_lock(struct kw_lock *lock)
{
    uint64_t mask = kw_block_signals();
    kw_acquire(lock);
    return mask;
}

void kw_unlock(struct kw_lock *lock, uint64_t mask)
{
    kw_release(lock);
    kw_restore_signals(mask);
}
