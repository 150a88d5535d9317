/* SPDX-License-Identifier: Apache-2.0 */
/* Which of a confined library's system calls may reach the kernel. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_FENCE_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_FENCE_H

#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/inside/crossing.h"

/* No system call returns this. */
#define KW_FENCE_PASSES INT64_MIN

/* For any call but those that system.c serves. Returns its result, or KW_FENCE_PASSES. */
long kw_fence_judge(struct kw_crossing *crossing, const struct kw_syscall_frame *frame);

/* These return 0 to go on, or an error that has been reported. */
long kw_fence_descriptor(struct kw_crossing *crossing, const struct kw_syscall_frame *frame,
                         int descriptor);
long kw_fence_bad_address(struct kw_crossing *crossing, const struct kw_syscall_frame *frame);

/* For a call that can't be made even in audit mode. Returns the error. */
long kw_fence_deny(const struct kw_crossing *crossing, const struct kw_syscall_frame *frame);

#endif
