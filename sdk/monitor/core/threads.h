/* SPDX-License-Identifier: Apache-2.0 */
/* Every thread has its signal stack before it runs anything else. */
#ifndef KEYWALL_MONITOR_CORE_THREADS_H
#define KEYWALL_MONITOR_CORE_THREADS_H

#include <stdbool.h>

/* Gives the main thread its signal stack, and takes away its rseq area. */
void kw_threads_start_up(void);

/*
 * Whether a fork's child gets the calling thread's record. A handler that forks needs it to return
 * into a domain.
 */
void kw_threads_at_fork(bool keeps_own);

#endif
