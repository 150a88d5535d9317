/* SPDX-License-Identifier: Apache-2.0 */
/* What the program's side keeps about each private runtime. See lookup/runtimes.h. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_RUNTIME_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_RUNTIME_H

#include "sdk/abi/runtime.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/runtimes.h"

struct kw_forking;

struct kw_runtime {
    struct kw_runtime_exports exports; /* All 0 until it has started. */
    struct kw_range loader;            /* Its ld.so. */
    char **environment;                /* As it was last told. */
    uint64_t followed;
    /* See strands.c. The lock guards the others. */
    struct kw_lock nursery_lock;
    struct kw_strand *nursery, *creator, *born;
    struct kw_forking *forking;
};

extern struct kw_runtime kw_runtimes[KW_MAX_DOMAINS];

/* 0 until the program's libc may be called. It grows whenever the locale or the libraries change.
 */
extern uint64_t kw_generation;
void kw_runtimes_follow(void);
void kw_runtime_catch_up(const struct kw_domain *domain);

/* Before a call for the program: the runtime takes on its environment, locale and streams. */
static inline void kw_runtime_refresh(const struct kw_domain *domain)
{
    const struct kw_runtime *runtime = &kw_runtimes[domain->number];
    if (kw_generation &&
        (runtime->followed != kw_generation || runtime->environment != *kw_libc.environment))
        kw_runtime_catch_up(domain);
}

char *kw_setlocale(int category, const char *locale);

/* Calls a function inside, and lends it nothing. */
uintptr_t kw_runtime_run(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                         uintptr_t b);

/* As realloc, but a size of 0 always frees. */
uintptr_t kw_runtime_resize(const struct kw_domain *domain, uintptr_t block, size_t size);

/* Pages that both sides may write. Empty if there is no room. */
struct kw_range kw_runtime_pages(const struct kw_domain *domain, enum kw_area area, size_t size);
void kw_runtime_free_pages(const struct kw_domain *domain, struct kw_range pages);
long kw_runtime_protect(const struct kw_domain *domain, struct kw_range pages, int protection);

/* One of its libraries' functions, which the profile needs. */
uintptr_t kw_runtime_function(const struct kw_domain *domain, const char *name);

#endif
