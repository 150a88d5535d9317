/* SPDX-License-Identifier: Apache-2.0 */
/* A call to a protected function that its profile describes. */
#ifndef KEYWALL_MONITOR_INSIDE_DESCRIBED_H
#define KEYWALL_MONITOR_INSIDE_DESCRIBED_H

#include "sdk/monitor/base/call.h"
#include "sdk/monitor/lookup/detours.h"

/* Runs inside the domain, and returns as kw_detoured() does. */
uintptr_t kw_described_call(const struct kw_detour *detour, struct kw_call *call);

#endif
