/* SPDX-License-Identifier: Apache-2.0 */
/* Applies a profile's rules to a call into a confined library. See copies.h. */
#ifndef KEYWALL_MONITOR_OUTSIDE_BUFFERS_H
#define KEYWALL_MONITOR_OUTSIDE_BUFFERS_H

#include "sdk/monitor/base/call.h"
#include "sdk/monitor/lookup/detours.h"

/* Runs outside: makes a call that has rules. */
void kw_call_with_buffers(const struct kw_detour *detour, struct kw_call *call);

#endif
