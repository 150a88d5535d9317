/* SPDX-License-Identifier: Apache-2.0 */
/* Making the mirrors of lookup/mirror.h. Each does nothing for a domain that has none. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_MIRRORS_H
#define KEYWALL_MONITOR_CORE_DOMAINS_MIRRORS_H

#include "sdk/monitor/base/state.h"

/* Once the zone is finished: the arenas' mirrors lie below it. */
void kw_mirrors_start_up(void);

long kw_mirror_add_data(const struct kw_domain *domain, struct kw_range data);
void kw_mirror_drop_data(const struct kw_domain *domain, struct kw_range data);

/* For the signal handler: if the address is a mirror's, maps it and returns true. */
bool kw_mirror_map(uintptr_t address);

#endif
