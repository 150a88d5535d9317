/* SPDX-License-Identifier: Apache-2.0 */
/* Making the mirrors of lookup/mirror.h. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_MIRRORS_H
#define KEYWALL_MONITOR_CORE_DOMAINS_MIRRORS_H

#include "sdk/monitor/base/state.h"

/* Each mirrors nothing if the domain has no use for a mirror. */
long kw_mirror_create(const struct kw_domain *domain);
long kw_mirror_add_data(const struct kw_domain *domain, struct kw_range data);

#endif
