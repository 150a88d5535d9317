/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's part in private-files and allow-syscalls, for a domain of any kind. */
#ifndef KEYWALL_MONITOR_MEMORY_PRIVILEGES_H
#define KEYWALL_MONITOR_MEMORY_PRIVILEGES_H

#include "sdk/monitor/base/state.h"

/* Refuses to run the program if the rule can't be enforced. */
void kw_privileges_check(const struct kw_grant_domain *rule);

/* Once the domain's arena is there, and with the domain open. */
long kw_privileges_start_up(const struct kw_domain *domain);

#endif
