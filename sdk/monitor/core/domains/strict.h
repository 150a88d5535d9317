/* SPDX-License-Identifier: Apache-2.0 */
/* Making the strict domains of lookup/strict.h, at start. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_STRICT_H
#define KEYWALL_MONITOR_CORE_DOMAINS_STRICT_H

void kw_strict_start_up(void);

#endif
