/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The system calls that libc and ld.so make through the monitor. Their "syscall" instructions are
 * diverted, so calls from within libc (posix_spawn, system, pthread_create) are covered too.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_SYSCALLS_H
#define KEYWALL_MONITOR_OUTSIDE_SYSCALLS_H

#include "sdk/monitor/base/sys.h"

#define KW_MAX_DIVERTED_SYSCALLS 128

/* Returns how many. */
size_t kw_list_diverted_syscalls(uint16_t numbers[KW_MAX_DIVERTED_SYSCALLS], bool in_loader);

#endif
