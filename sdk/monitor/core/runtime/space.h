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

/* Keys up to "room" bytes of each area now, so that later work needs no pkey_mprotect. */
void kw_space_map_ahead(const struct kw_domain *domain, size_t room);

/* Whether that has happened: the program's filter may now forbid the call. */
extern bool kw_is_filtered;

#endif
