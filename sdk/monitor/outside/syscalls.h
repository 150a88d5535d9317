/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The system calls that libc and ld.so make through the monitor. Their "syscall" instructions are
 * diverted, so calls from within libc (posix_spawn, system, pthread_create) are covered too.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_SYSCALLS_H
#define KEYWALL_MONITOR_OUTSIDE_SYSCALLS_H

#include "sdk/monitor/base/sys.h"

#define KW_MAX_DIVERTED_SYSCALLS 128

/* What to do if a call has no site of its own. */
enum kw_site_need {
    KW_SITE_OPTIONAL,    /* Not every glibc makes the call. */
    KW_SITE_REQUIRED,    /* Refuse: the call would bypass the monitor. */
    KW_SITE_WATCHED,     /* Warn. */
    KW_SITE_CANCELLABLE, /* Warn, unless it is watched at glibc's shared sites. */
};

struct kw_diversions {
    size_t count;
    uint16_t numbers[KW_MAX_DIVERTED_SYSCALLS];
    uint8_t needs[KW_MAX_DIVERTED_SYSCALLS];
    bool watching;
};

static inline void kw_add_diversion(struct kw_diversions *list, uint16_t number,
                                    enum kw_site_need need)
{
    list->numbers[list->count] = number;
    list->needs[list->count++] = (uint8_t)need;
}

/* Adds to an empty list. */
void kw_list_diversions(struct kw_diversions *list, bool in_loader);

#endif
