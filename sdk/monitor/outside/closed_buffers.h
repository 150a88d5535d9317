/* SPDX-License-Identifier: Apache-2.0 */
/* A system call on closed memory fails with EFAULT and raises no signal, so nobody would be told.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_CLOSED_BUFFERS_H
#define KEYWALL_MONITOR_OUTSIDE_CLOSED_BUFFERS_H

#include "sdk/monitor/base/sys.h"

#define KW_MAX_WATCHED_SYSCALLS 64

/* Lists the calls to divert for this, and returns how many. Most grants need none. */
size_t kw_list_watched_syscalls(uint16_t numbers[KW_MAX_WATCHED_SYSCALLS]);

#endif
