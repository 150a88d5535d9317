/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Binding the program's libraries to the monitor's stand-ins. Each of these is called for every
 * object of the main namespace, in the order of loading.
 */
#ifndef KEYWALL_MONITOR_CORE_STAND_INS_H
#define KEYWALL_MONITOR_CORE_STAND_INS_H

#include "sdk/monitor/core/rebind.h"

/* Also fills in kw_libc. */
void kw_libc_notice(struct kw_rebinder *rebinder);
/* See outside/tls.h. */
void kw_tls_notice(struct kw_rebinder *rebinder);

#endif
