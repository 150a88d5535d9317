/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Stops a confined library's system calls, with no privilege. While kw_local.filtering is set, the
 * kernel turns each call from outside the monitor's code into a SIGSYS (Syscall User Dispatch).
 */
#ifndef KEYWALL_MONITOR_FILTER_H
#define KEYWALL_MONITOR_FILTER_H

#include "sdk/monitor/signals/frame.h"

void kw_filter_start_thread(const struct kw_domain *domain);

/* Before each entry to the domain. Neither a new thread nor a fork inherits the filter. */
static inline void kw_filter_start(const struct kw_domain *domain)
{
    if (!kw_local.errno_address)
        kw_filter_start_thread(domain);
}

/* Reports a call, and returns as kw_forbid() does. */
long kw_filter_refuse(const struct kw_domain *domain, long number, uintptr_t code);
/* For a call that libc diverts to the monitor: 0 to go on, or an error that has been reported. */
long kw_filter_diverted(long number, uintptr_t code);

/* For the signal handler. True if the signal was the filter's. */
bool kw_filter_arrived(struct kw_frame *frame);
/* Sets "filtering" for the code that the frame returns to. */
void kw_filter_resume(const struct kw_frame *frame, struct kw_local *local);

#endif
