/* SPDX-License-Identifier: Apache-2.0 */
/* Enrolment, whose format is in sdk/abi/report.h. */
#ifndef KEYWALL_MONITOR_CORE_ENROL_H
#define KEYWALL_MONITOR_CORE_ENROL_H

/* Tells the hooks, or else the daemon, of the domains as they now stand. */
void kw_enrol(void);

#endif
