/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's own stack, which must be there before any operation can run. */
#ifndef KEYWALL_MONITOR_ENTRY_MONITOR_ARENA_H
#define KEYWALL_MONITOR_ENTRY_MONITOR_ARENA_H

#include "sdk/monitor/base/state.h"

void kw_domain_create_monitor(struct kw_domain *monitor);

#endif
