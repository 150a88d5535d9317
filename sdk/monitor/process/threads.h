/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's part in starting a thread, and in fork. */
#ifndef KEYWALL_MONITOR_THREADS_H
#define KEYWALL_MONITOR_THREADS_H

#include <stdbool.h>

/* Operations. The first also serves the main thread at start-up. */
long kw_thread_started(void);
long kw_before_fork(void);
long kw_after_fork(void);

bool kw_threads_were_made(void);
bool kw_is_vfork_child(void);

/* A new thread's first act, called from syscalls.S. It starts outside every domain. */
void kw_thread_begin(void);

#endif
