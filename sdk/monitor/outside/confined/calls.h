/* SPDX-License-Identifier: Apache-2.0 */
/* Calls into a confined library, and its calls back out. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_CALLS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_CALLS_H

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/detours.h"
#include "sdk/monitor/lookup/runtimes.h"

/* Ends the process unless the selector is a detour's. */
const struct kw_detour *kw_detour_selected(uint64_t selector);

/* From the program, to one of the library's functions. */
void kw_confined_call(const struct kw_detour *detour, struct kw_call *call);

/* The call will never return. */
void kw_confined_abandon(struct kw_crossing *crossing);

#endif
