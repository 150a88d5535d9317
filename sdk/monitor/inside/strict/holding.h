/* SPDX-License-Identifier: Apache-2.0 */
/* A strict domain's life: its entry points work from the first hold until the last release. */
#ifndef KEYWALL_MONITOR_INSIDE_STRICT_HOLDING_H
#define KEYWALL_MONITOR_INSIDE_STRICT_HOLDING_H

/* The entries KW_ENTRY_HOLD and KW_ENTRY_RELEASE. */
long kw_hold(void);
long kw_unhold(void);

/* What every other entry leads to while nobody holds the domain. */
void kw_not_held(void);

#endif
