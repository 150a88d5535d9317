/* SPDX-License-Identifier: Apache-2.0 */
/* Starting the counts of report/tally.h. */
#ifndef KEYWALL_MONITOR_CORE_LEARN_H
#define KEYWALL_MONITOR_CORE_LEARN_H

/* Once the domains exist, and before their stubs do. */
void kw_tally_start_up(void);

#endif
