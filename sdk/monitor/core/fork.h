/* SPDX-License-Identifier: Apache-2.0 */
/* The operations around a fork. */
#ifndef KEYWALL_MONITOR_CORE_FORK_H
#define KEYWALL_MONITOR_CORE_FORK_H

void kw_forks_start_up(void);

#endif
