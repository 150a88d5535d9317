/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The fence stops a confined library's system calls, with no privilege. While kw_local.fenced is
 * set, the kernel turns each call from outside the monitor's code into a SIGSYS (Syscall User
 * Dispatch).
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_FENCE_H
#define KEYWALL_MONITOR_OUTSIDE_FENCE_H

#include "sdk/monitor/base/state.h"

void kw_fence_start_thread(const struct kw_domain *domain);

/* Before each entry to the domain. Neither a new thread nor a fork inherits the fence. */
static inline void kw_fence_start(const struct kw_domain *domain)
{
    if (!kw_local.errno_address)
        kw_fence_start_thread(domain);
}

/* Reports a call, and returns as kw_forbid() does. */
long kw_fence_refuse(const struct kw_domain *domain, long number, uintptr_t code);
/* For a call that libc diverts to the monitor: 0 to go on, or an error that has been reported. */
long kw_fence_diverted(long number, uintptr_t code);

/* The same for any call of the domain. */
long kw_fence_judge(const struct kw_domain *domain, long number, uintptr_t code);

#endif
