/* SPDX-License-Identifier: Apache-2.0 */
/* A system call on closed memory fails with EFAULT and raises no signal, so nobody would be told.
 */
#ifndef KEYWALL_MONITOR_CLOSED_BUFFERS_H
#define KEYWALL_MONITOR_CLOSED_BUFFERS_H

#include "sdk/monitor/state.h"

/* Whether some library's domain is closed to reads, and so the calls that send are diverted. */
bool kw_has_closed_library(void);

/* Runs with the caller's rights. Reports the call if it is bound to fail on a library's memory. */
void kw_report_closed_buffer(struct kw_range buffer, uintptr_t code);

#endif
