/* SPDX-License-Identifier: Apache-2.0 */
/* A confined library's faults in the program's memory. */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_CONFINED_H
#define KEYWALL_MONITOR_CORE_SIGNALS_CONFINED_H

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/state.h"

/* For a write that hit no domain. True if the thread may go on; a violation may end the process. */
bool kw_handle_confined_write(struct kw_frame *frame, struct kw_local *local);

#endif
