/* SPDX-License-Identifier: Apache-2.0 */
/* Audit mode counts violations by the place that they come from. */
#ifndef KEYWALL_MONITOR_REPORT_SITES_H
#define KEYWALL_MONITOR_REPORT_SITES_H

#include "sdk/monitor/report/violation.h"

#define KW_SITES 4096

/* Returns how often the violation's site has now come up. */
uint64_t kw_site_count(const struct kw_violation *violation);

/* The numbered site's first violation, with its count. That is 0 if there is no such site. */
struct kw_violation kw_site(size_t number);

#endif
