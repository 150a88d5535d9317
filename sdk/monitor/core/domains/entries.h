/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The monitor's own copy of each domain's entry table. It works on this, never reads the domain's,
 * and hands over what has changed.
 */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_ENTRIES_H
#define KEYWALL_MONITOR_CORE_DOMAINS_ENTRIES_H

#include "sdk/monitor/base/state.h"

/* Each returns the entry's number, or -E2BIG. The second takes one that is there, if any is. */
long kw_entry_add(const struct kw_domain *domain, uintptr_t function);
long kw_entry_for(const struct kw_domain *domain, uintptr_t function);

/* 0 for an entry that is free, or past the last. */
uintptr_t kw_entry_target(const struct kw_domain *domain, size_t entry);
size_t kw_entry_count(const struct kw_domain *domain);
/* Hand the change over before the entry is used again. */
void kw_entry_drop(const struct kw_domain *domain, size_t entry);

/* Hands the changes over, and makes sure that each entry has a stub. */
long kw_entries_publish(const struct kw_domain *domain);

#endif
