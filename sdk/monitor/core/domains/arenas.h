/* SPDX-License-Identifier: Apache-2.0 */
/* Laying out a domain's arena, as base/domain.h describes. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_ARENAS_H
#define KEYWALL_MONITOR_CORE_DOMAINS_ARENAS_H

#include "sdk/monitor/base/state.h"

/* Refuses to run the program if it fails. */
void kw_domain_create(struct kw_domain *domain);

/* The addresses that all arenas and their mirrors will claim. */
size_t kw_arenas_size(void);

#endif
