/* SPDX-License-Identifier: Apache-2.0 */
/* A call into a blind library, from start to end. See passage.h. */
#ifndef KEYWALL_MONITOR_OUTSIDE_BLIND_CALLS_H
#define KEYWALL_MONITOR_OUTSIDE_BLIND_CALLS_H

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/detours.h"

void kw_blind_call(const struct kw_detour *detour, struct kw_call *call);

/* The call will never return. */
void kw_blind_abandon(struct kw_crossing *crossing);

#endif
