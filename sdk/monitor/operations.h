/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The way into the monitor. One operation runs at a time, with signals blocked, on the monitor's
 * stack and with its rights. Arguments come from outside, and are not trusted.
 */
#ifndef KEYWALL_MONITOR_OPERATIONS_H
#define KEYWALL_MONITOR_OPERATIONS_H

#include "sdk/monitor/base/sys.h"

enum kw_operation {
    KW_START,
    KW_MAP_CODE,         /* address, size, protection | flags << 32, descriptor, offset */
    KW_PROTECT_CODE,     /* address, size, protection */
    KW_OBJECT_OPENED,    /* base, name, whether it is in the main namespace */
    KW_OBJECT_RELOCATED, /* base */
    KW_OBJECT_CLOSED,    /* base */
    KW_ADD_SLOT,         /* domain */
    KW_GATE_FOR,         /* domain, function */
    KW_ADD_CALLBACK,     /* domain, function, rule */
    KW_START_THREAD,     /* flags, birth, parent's tid, child's tid, TLS */
    KW_INSTALL_FILTER,   /* flags, program */
    KW_BEFORE_FORK,
    KW_AFTER_FORK,
};

long kw_monitor_call(long operation, long a, long b, long c, long d, long e);
#define KW_MONITOR_PADDED(operation, a, b, c, d, e, ...)                                           \
    kw_monitor_call(operation, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))
#define kw_monitor(...) KW_MONITOR_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* Makes the system call that forks, at a moment when no other thread holds a lock of ours. */
long kw_fork(long number, const long arguments[6]);

long kw_dispatch(long operation, long a, long b, long c, long d, long e);

/* On pku, lets only operations write the monitor's data. On mprotect, the first operation does. */
void kw_monitor_key_data(void);
/* Ends the start-up: makes kw_fixed read-only, and seals the monitor. */
void kw_monitor_close(void);

/* Whether outside code may have the monitor read or write this range for it. */
bool kw_is_outside(struct kw_range range);

#endif
