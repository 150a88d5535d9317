/* SPDX-License-Identifier: Apache-2.0 */
/* What "keywall learn --confine" hears of a confined library. */
#ifndef KEYWALL_MONITOR_REPORT_FINDINGS_H
#define KEYWALL_MONITOR_REPORT_FINDINGS_H

#include "sdk/abi/tally.h"

/* Does nothing unless learning. */
void kw_tally_finding(const struct kw_finding *finding);

#endif
