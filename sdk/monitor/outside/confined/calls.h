/* SPDX-License-Identifier: Apache-2.0 */
/* Calls into a confined library, and its calls back out. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_CALLS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_CALLS_H

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/detours.h"
#include "sdk/monitor/lookup/runtimes.h"

/* Ends the process unless the selector is a detour's. */
const struct kw_detour *kw_detour_selected(uint64_t selector);

/* As kw_detoured(), from either side. */
uintptr_t kw_confined_detour(const struct kw_detour *detour, struct kw_call *call);

/* Makes a call of the monitor's own, which has no stack arguments and lends nothing. */
uintptr_t kw_confined_run(struct kw_strand *strand, struct kw_call *call, uintptr_t target);

/* The call will never return. */
void kw_confined_abandon(struct kw_crossing *crossing);

/* From now on, the program's calls to this pointer of the library's follow the callback's rules. */
void kw_describe_method(uintptr_t pointer, const struct kw_rule *callback);

#endif
