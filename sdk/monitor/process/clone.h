/* SPDX-License-Identifier: Apache-2.0 */
/* Stand-ins for clone, fork and vfork. They run with the caller's rights. */
#ifndef KEYWALL_MONITOR_CLONE_H
#define KEYWALL_MONITOR_CLONE_H

#include "sdk/monitor/process/syscalls.h"

/* Each returns the system call's result. */
long kw_clone(struct kw_syscall_frame *frame);
long kw_fork_plain(void);

/* Replaces libc's function. */
int kw_vfork(void);

/* Called before exit and exit_group. */
void kw_before_exit(void);

/* What a new thread finds on its stack. syscalls.S resumes it from the frame. */
struct kw_birth {
    struct kw_syscall_frame frame;
    uint64_t mask;
    uint32_t mxcsr;
};

void kw_thread_begin(const struct kw_birth *birth);

#endif
