/* SPDX-License-Identifier: Apache-2.0 */
/* The operations that start a thread, and those around a fork. */
#ifndef KEYWALL_MONITOR_THREADS_H
#define KEYWALL_MONITOR_THREADS_H

#include "sdk/monitor/base/sys.h"

/* Gives the main thread its signal stack, and takes away its rseq area. */
void kw_threads_start_up(void);

/*
 * As clone. The thread has its signal stack before it runs anything else, and starts outside
 * every domain, on the struct kw_birth at "birth".
 */
long kw_start_thread(unsigned long flags, uintptr_t birth, uintptr_t parent_tid,
                     uintptr_t child_tid, uintptr_t tls);

long kw_before_fork(void);
long kw_after_fork(void);

bool kw_threads_were_made(void);

#endif
