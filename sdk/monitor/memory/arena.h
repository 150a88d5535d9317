/* SPDX-License-Identifier: Apache-2.0 */
/* Changing a domain's arena, which base/domain.h lays out. The domain must be open. */
#ifndef KEYWALL_MONITOR_MEMORY_ARENA_H
#define KEYWALL_MONITOR_MEMORY_ARENA_H

#include "sdk/monitor/base/domain.h"

/* Below each stack. */
#define KW_STACK_GUARD (64UL << 10)

/* Makes the heap usable up to "end". */
bool kw_domain_grow(const struct kw_domain *domain, uintptr_t end);
/* Returns a new free slot, or NULL at the limit. Callers exclude one another. */
struct kw_slot *kw_domain_add_slot(const struct kw_domain *domain);
/* The usable part of a slot's stack. */
struct kw_range kw_slot_stack(const struct kw_domain *domain, const struct kw_slot *slot);
/* The page above a slot's stack arguments, in a protect domain. */
uintptr_t kw_slot_wide_page(const struct kw_domain *domain, const struct kw_slot *slot);
/* Opens that page, and fills it for the call under way. */
bool kw_slot_widen(const struct kw_domain *domain, struct kw_slot *slot, uintptr_t caller_sp);
/* Copies the caller's stack arguments, as far as the caller's stack goes. */
void kw_slot_copy_arguments(const struct kw_slot *slot);
/* Moves registered pages into the domain, or forgets them before they are unmapped. */
long kw_domain_add_data(const struct kw_domain *domain, struct kw_range data);
void kw_domain_drop_data(const struct kw_domain *domain, struct kw_range data);

#endif
