/* SPDX-License-Identifier: Apache-2.0 */
/* Changing the tables of lookup/entries.h, and handing over to the domain what has changed. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_ENTRIES_H
#define KEYWALL_MONITOR_CORE_DOMAINS_ENTRIES_H

#include "sdk/monitor/base/state.h"

/* Each returns the entry's number, or -E2BIG. The second takes one that is there, if any is. */
long kw_entry_add(const struct kw_domain *domain, uintptr_t function);
long kw_entry_for(const struct kw_domain *domain, uintptr_t function);

/* Hand the change over before the entry is used again. */
void kw_entry_drop(const struct kw_domain *domain, size_t entry);

/* Hands the changes over, and makes sure that each entry has a stub. */
long kw_entries_publish(const struct kw_domain *domain);

#endif
