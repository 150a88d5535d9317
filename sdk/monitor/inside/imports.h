/* SPDX-License-Identifier: Apache-2.0 */
/* The libc functions that work differently for a protected library. They run with its rights. */
#ifndef KEYWALL_MONITOR_INSIDE_IMPORTS_H
#define KEYWALL_MONITOR_INSIDE_IMPORTS_H

#include "sdk/monitor/base/state.h"

struct kw_import {
    const char *name;
    void (*function)(void); /* Takes the domain, and then the usual arguments. */
};

/* Ends with a NULL name. */
extern const struct kw_import kw_imports[];

/* For a function that libc calls later, from outside: a stub that calls it in the domain. */
uintptr_t kw_gated(const struct kw_domain *domain, uintptr_t function);
#define KW_GATED(domain, function) ((__typeof__(function))kw_gated(domain, (uintptr_t)(function)))

/* A library's malloc and free. The caller is in the domain. */
void *kw_library_malloc(const struct kw_domain *domain, size_t size);
void kw_library_free(const struct kw_domain *domain, void *block);

#endif
