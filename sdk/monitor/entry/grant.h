/* SPDX-License-Identifier: Apache-2.0 */
/* Finding the grant, and deciding whether it applies to this program. */
#ifndef KEYWALL_MONITOR_ENTRY_GRANT_H
#define KEYWALL_MONITOR_ENTRY_GRANT_H

#include "sdk/monitor/base/sys.h"

/* Fills in the grant and the domains' rules. False if no policy applies to this program. */
bool kw_grant_start_up(void);

#endif
