/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/gates/operations.h"

#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/lookup/threads.h"

/* Keeps honest callers apart. On pku the gate's one slot stops any other. */
static KW_PLAIN struct kw_lock lock;

/* Callers stand in for system calls and gates, which must leave the vector registers alone. */
static long call_locked(long operation, long a, long b, long c, long d, long e)
{
    _Alignas(16) char vectors[512];
    __asm__ volatile("fxsave64 %0" : "=m"(vectors));
    long result = kw_fixed.back_end.call_monitor(operation, a, b, c, d, e);
    __asm__ volatile("fxrstor64 %0" : : "m"(vectors));
    return result;
}

long kw_monitor_call(long operation, long a, long b, long c, long d, long e)
{
    uint64_t mask = kw_lock(&lock);
    long result = call_locked(operation, a, b, c, d, e);
    kw_unlock(&lock, mask);
    return result;
}

static long fork_now(long number, const long a[6])
{
    return kw_syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

long kw_fork(long number, const long arguments[6])
{
    /* The hooks follow the child, and no lock is held. Entering the monitor would cost ten faults.
     */
    if (kw_fixed.hooks && kw_threads_made == 1)
        return fork_now(number, arguments);
    uint64_t mask = kw_lock(&lock);
    bool threaded = kw_threads_made > 1;
    if (threaded)
        call_locked(KW_OPERATION_before_fork, kw_local.has_parked, 0, 0, 0, 0);
    long result = fork_now(number, arguments);
    if (threaded || result == 0)
        call_locked(KW_OPERATION_after_fork, 0, 0, 0, 0, 0);
    kw_unlock(&lock, mask);
    return result;
}
