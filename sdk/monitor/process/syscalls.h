/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The system calls that libc and ld.so make through the monitor. Their "syscall" instructions are
 * diverted, so calls from within libc (posix_spawn, system, pthread_create) are covered too.
 */
#ifndef KEYWALL_MONITOR_SYSCALLS_H
#define KEYWALL_MONITOR_SYSCALLS_H

#include <stddef.h>
#include <stdint.h>

#define KW_MAX_DIVERTED_SYSCALLS 128

/* Returns how many. */
size_t kw_list_diverted_syscalls(uint16_t numbers[KW_MAX_DIVERTED_SYSCALLS]);

/* Acts like a "syscall" instruction that returns to rcx. */
extern char kw_syscall_entry[];
/* Just past the instruction that makes the calls that are passed on as they are. */
extern char kw_syscall_passed[];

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

enum kw_disposal kw_syscall_diverted(struct kw_syscall_frame *frame);

#endif
