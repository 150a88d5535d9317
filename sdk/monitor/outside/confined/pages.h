/* SPDX-License-Identifier: Apache-2.0 */
/* What the program's side keeps about each private runtime, and its pages. See lookup/runtimes.h.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_PAGES_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_PAGES_H

#include "sdk/monitor/base/lock.h"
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
    struct kw_strand *first_nursery; /* It is the one that a fresh instance has. */
    struct kw_forking *forking;
    bool has_loaded; /* The library that was last asked for. */
    /* See instance.h. */
    bool can_fail, has_failed;
    uint32_t instance;
    int recoverer; /* The process that has a thread at it, or 0. */
};

extern struct kw_runtime kw_runtimes[KW_MAX_DOMAINS];

/* 0 until the program's libc may be called. It grows whenever the locale or the libraries change.
 */
extern uint64_t kw_generation;
void kw_runtimes_follow(void);
char *kw_setlocale(int category, const char *locale);

/* Pages that both sides may write. Empty if there is no room. */
struct kw_range kw_runtime_pages(const struct kw_domain *domain, enum kw_area area, size_t size);
void kw_runtime_free_pages(const struct kw_domain *domain, struct kw_range pages);
long kw_runtime_protect(const struct kw_domain *domain, struct kw_range pages, int protection);

#endif
