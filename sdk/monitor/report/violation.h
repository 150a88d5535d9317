/* SPDX-License-Identifier: Apache-2.0 */
/* What was done wrong, and where. */
#ifndef KEYWALL_MONITOR_REPORT_VIOLATION_H
#define KEYWALL_MONITOR_REPORT_VIOLATION_H

#include "sdk/abi/report.h"
#include "sdk/monitor/base/state.h"

struct kw_violation {
    enum kw_cause cause;
    const struct kw_domain *domain; /* Each of these may be NULL or 0. */
    uintptr_t address;
    uintptr_t code;
    const char *detail;
    uint64_t count;
};

#endif
