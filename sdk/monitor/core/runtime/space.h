/* SPDX-License-Identifier: Apache-2.0 */
/* A private runtime's address space: the areas of lookup/runtimes.h, and which pages are in use. */
#ifndef KEYWALL_MONITOR_CORE_RUNTIME_SPACE_H
#define KEYWALL_MONITOR_CORE_RUNTIME_SPACE_H

#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/runtimes.h"

/* As mmap, but pages that were asked for as code aren't executable yet. */
long kw_space_map(const struct kw_domain *domain, const struct kw_runtime_map_request *request);

/* Closed pages among its files, just after the span. */
long kw_space_reserve_after(const struct kw_domain *domain, struct kw_range span, size_t size);

/* Gives back pages of any area. */
long kw_space_release(const struct kw_domain *domain, struct kw_range pages);

/* All of them. A wipe reaches no others, so none may be opened. */
bool kw_space_is_used(const struct kw_domain *domain, struct kw_range pages);
/*
 * Not if they are frozen, or lie at a strand's thread pointer. "protection" is PROT_NONE only for
 * an mprotect, by which a strand's gap may be closed.
 */
bool kw_space_may_change(const struct kw_domain *domain, struct kw_range pages, int protection);

#define KW_MAX_FROZEN 64

/* Its files' mappings, or all, stay as they are from now on. Both give the array of their ranges.
 */
struct kw_range kw_space_freeze(const struct kw_domain *domain, bool is_all);
struct kw_range kw_space_frozen(const struct kw_domain *domain);
/* On the way back to that state: some pages that were mapped since, or none. */
struct kw_range kw_space_unfrozen(const struct kw_domain *domain);

/* Keys up to "room" bytes of each area now, so that later work needs no pkey_mprotect. */
void kw_space_map_ahead(const struct kw_domain *domain, size_t room);

/* Whether that has happened: the program's filter may now forbid the call. */
extern bool kw_is_filtered;

#endif
