/* SPDX-License-Identifier: Apache-2.0 */
/* Puts a fresh instance in the place of one that has failed. See instance.h. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_RECOVERY_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_RECOVERY_H

#include "sdk/monitor/outside/confined/instance.h"

/* The value of the SIGSYS that makes a thread leave a failed instance. */
#define KW_ROUSING 0x4b57524f

/* As kw_instance_hold(), but waits for the next. False if this thread keeps the old one from going.
 */
bool kw_instance_await(const struct kw_domain *domain);

#endif
