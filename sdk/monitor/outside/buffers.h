/* SPDX-License-Identifier: Apache-2.0 */
/* A confined library writes blocks of its own heap, which the gate copies to the program's buffers.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_BUFFERS_H
#define KEYWALL_MONITOR_OUTSIDE_BUFFERS_H

#include "sdk/monitor/base/call.h"
#include "sdk/monitor/lookup/detours.h"

/* Runs outside: makes a call that has rules. */
void kw_call_with_buffers(const struct kw_detour *detour, struct kw_call *call);

#endif
