/* SPDX-License-Identifier: Apache-2.0 */
/* A system call on closed memory fails with EFAULT and raises no signal, so nobody would be told.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_CLOSED_BUFFERS_H
#define KEYWALL_MONITOR_OUTSIDE_CLOSED_BUFFERS_H

#include "sdk/monitor/outside/syscalls.h"

/* The calls to divert for this. Most grants need none. */
void kw_add_watched_calls(struct kw_diversions *list, bool in_loader);

#endif
