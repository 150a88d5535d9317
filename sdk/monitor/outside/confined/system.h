/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A private runtime's kernel: each of its system calls comes here, outside. One that may go on is
 * made with the library's rights, so that the keys still guard what it writes.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_SYSTEM_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_SYSTEM_H

#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/inside/crossing.h"

/* False if the strand has come to rest, or has ended. */
bool kw_serve_runtime(struct kw_crossing *crossing, struct kw_syscall_frame *request);

#endif
