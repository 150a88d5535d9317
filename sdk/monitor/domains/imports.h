/* SPDX-License-Identifier: Apache-2.0 */
/* The libc functions that work differently for a protected library. They run with its rights. */
#ifndef KEYWALL_MONITOR_IMPORTS_H
#define KEYWALL_MONITOR_IMPORTS_H

#include "sdk/monitor/state.h"

#include <pthread.h>

struct kw_import {
    const char *name;
    void (*function)(void); /* Takes the domain, and then the usual arguments. */
};

/* Ends with a NULL name. */
extern const struct kw_import kw_imports[];

/* For the monitor's operations: whether calls to the entry allocate from the program's heap. */
void kw_entry_set_public(const struct kw_domain *domain, size_t entry, bool public);

/* For the whole process, since a library may start its threads through libstdc++ or another. */
int kw_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                      void *argument);

#endif
