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

long kw_fork(long number, const long arguments[6])
{
    uint64_t mask = kw_lock(&lock);
    bool threaded = kw_threads_made > 1;
    if (threaded)
        call_locked(KW_OPERATION_before_fork, kw_local.has_parked, 0, 0, 0, 0);
    long result = kw_syscall6(number, arguments[0], arguments[1], arguments[2], arguments[3],
                              arguments[4], arguments[5]);
    if (threaded || result == 0)
        call_locked(KW_OPERATION_after_fork, 0, 0, 0, 0, 0);
    kw_unlock(&lock, mask);
    return result;
}
