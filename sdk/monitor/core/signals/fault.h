/* SPDX-License-Identifier: Apache-2.0 */
/* The faults that are the monitor's business. */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_FAULT_H
#define KEYWALL_MONITOR_CORE_SIGNALS_FAULT_H

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/state.h"

/*
 * For a SIGSEGV that the CPU raised. Ends the process at a violation. Returns true if it has put
 * things right in the frame, and false if the fault is the program's own.
 */
bool kw_handle_fault(struct kw_frame *frame, struct kw_local *local);

#endif
