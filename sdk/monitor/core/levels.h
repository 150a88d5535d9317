/* SPDX-License-Identifier: Apache-2.0 */
/* Which guards are open for each domain, and so its level. See docs/security.md. */
#ifndef KEYWALL_MONITOR_CORE_LEVELS_H
#define KEYWALL_MONITOR_CORE_LEVELS_H

#include "sdk/abi/report.h"
#include "sdk/monitor/base/state.h"

/* After the probes. Refuses to run the program if a domain can't reach the grant's min-level. */
void kw_levels_start_up(void);

/* Fills in the level and the open guards, but for root's: that is the daemon's to see. */
void kw_describe_level(const struct kw_domain *domain, struct kw_enrolled_domain *enrolled);

#endif
