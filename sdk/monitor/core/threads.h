/* SPDX-License-Identifier: Apache-2.0 */
/* Every thread has its signal stack before it runs anything else. */
#ifndef KEYWALL_MONITOR_CORE_THREADS_H
#define KEYWALL_MONITOR_CORE_THREADS_H

#include <stdbool.h>

/* Gives the main thread its signal stack, and takes away its rseq area. */
void kw_threads_start_up(void);

/* A handler that forks may still return into a domain, so the child gets its thread's record. */
void kw_threads_at_fork(bool is_before);

#endif
