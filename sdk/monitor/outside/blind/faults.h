/* SPDX-License-Identifier: Apache-2.0 */
/* Says what a blind library's fault was. */
#ifndef KEYWALL_MONITOR_OUTSIDE_BLIND_FAULTS_H
#define KEYWALL_MONITOR_OUTSIDE_BLIND_FAULTS_H

#include "sdk/monitor/base/sys.h"

/*
 * core/signals/blind.c sends the thread here. "error" is a page fault's code. "gate" is the frame
 * of the gate that it was behind, or 0 if the fault was the monitor's, on the library's memory.
 */
_Noreturn void kw_blind_faulted(int signal, uintptr_t address, uintptr_t code, uintptr_t error,
                                uintptr_t gate);

#endif
