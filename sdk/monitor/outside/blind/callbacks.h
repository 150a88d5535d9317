/* SPDX-License-Identifier: Apache-2.0 */
/* A blind library's calls to the program's functions. */
#ifndef KEYWALL_MONITOR_OUTSIDE_BLIND_CALLBACKS_H
#define KEYWALL_MONITOR_OUTSIDE_BLIND_CALLBACKS_H

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/detours.h"

/* The call's stack is the library's. It leaves no vector register but zeros. */
void kw_blind_call_back(struct kw_crossing *crossing, const struct kw_detour *callback,
                        struct kw_call *call);

#endif
