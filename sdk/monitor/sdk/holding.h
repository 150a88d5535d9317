/* SPDX-License-Identifier: Apache-2.0 */
/* A strict domain's life: its entry points work from the first hold until the last release. */
#ifndef KEYWALL_MONITOR_SDK_HOLDING_H
#define KEYWALL_MONITOR_SDK_HOLDING_H

#include "sdk/monitor/state.h"

/* Fills the entry table of a domain that nobody holds yet. The domain is open. */
void kw_holding_start_up(const struct kw_domain *domain);

#endif
