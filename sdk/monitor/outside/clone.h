/* SPDX-License-Identifier: Apache-2.0 */
/* Stand-ins for clone, fork, vfork and pthread_create. They run with the caller's rights. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CLONE_H
#define KEYWALL_MONITOR_OUTSIDE_CLONE_H

#include "sdk/monitor/gates/syscalls.h"

#include <pthread.h>

/* Each returns the system call's result. */
long kw_clone(struct kw_syscall_frame *frame);
long kw_fork_plain(void);

/* Replaces libc's function. */
int kw_vfork(void);

/* Its heaps may be locked by threads that it doesn't have. */
bool kw_is_vfork_child(void);

/* Called before exit and exit_group. */
void kw_before_exit(void);

/* For the whole process, since a library may start its threads through libstdc++ or another. */
int kw_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                      void *argument);

#endif
