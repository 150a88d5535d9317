/* SPDX-License-Identifier: Apache-2.0 */
/* What C code needs of syscalls.S. */
#ifndef KEYWALL_MONITOR_GATES_SYSCALLS_H
#define KEYWALL_MONITOR_GATES_SYSCALLS_H

#include "sdk/monitor/base/sys.h"

/* Acts like a "syscall" instruction that returns to rcx. */
extern char kw_syscall_entry[];
/* What struct kw_guard_table calls `cancellable`. It only watches, and diverts nothing. */
extern char kw_cancellable_entry[];
/* Just past the instruction that makes the calls that are passed on as they are. */
extern char kw_syscall_passed[];

/*
 * Copies to or from what a system call's argument points at, with the caller's rights. False where
 * the kernel would give EFAULT. The size is a multiple of 8, and not 0.
 */
bool kw_copy_argument(void *to, const void *from, size_t size);
extern char kw_copy_argument_start[], kw_copy_argument_end[];

/* As syscalls.S lays it out. */
struct kw_syscall_frame {
    long number; /* Becomes the result. */
    long arguments[6];
    uintptr_t resume;
    uintptr_t sp;
};

/* syscalls.S depends on the order. */
enum kw_disposal {
    KW_DONE,
    KW_PASS, /* Make the call as it stands. */
};

/* What a new thread finds on its stack. syscalls.S resumes it from the frame. */
struct kw_birth {
    struct kw_syscall_frame frame;
    uint64_t mask;
    uint32_t mxcsr;
};

#endif
