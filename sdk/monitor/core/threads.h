/* SPDX-License-Identifier: Apache-2.0 */
/* Every thread has its signal stack before it runs anything else. */
#ifndef KEYWALL_MONITOR_CORE_THREADS_H
#define KEYWALL_MONITOR_CORE_THREADS_H

/* Gives the main thread its signal stack, and takes away its rseq area. */
void kw_threads_start_up(void);

/* Gives a fork's child the calling thread's record. A handler needs it to return into a domain. */
void kw_keep_own_thread(void);
/* Undoes that, after the fork. */
void kw_wipe_kept_thread(void);

#endif
