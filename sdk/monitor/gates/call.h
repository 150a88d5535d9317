/* SPDX-License-Identifier: Apache-2.0 */
/* What C code needs of hold.S. */
#ifndef KEYWALL_MONITOR_GATES_CALL_H
#define KEYWALL_MONITOR_GATES_CALL_H

#include "sdk/abi/grant.h"
#include "sdk/monitor/base/call.h"

#include <unwind.h>

/* Where detours lead: holds the call, and hands it to kw_detoured(). */
extern char kw_call_hold[];

/* Calls the target with the call's arguments and selector, and fills in the results. */
void kw_call_forward(struct kw_call *call, uintptr_t target, uintptr_t r10);

/* An exception or a cancellation on its way, and the unwinder's function that sends it on. */
struct kw_thrown {
    struct _Unwind_Exception *exception;
    _Unwind_Reason_Code (*rethrow)(struct _Unwind_Exception *);
};

/* As kw_call_forward(), but what the target throws stops here. */
struct kw_thrown kw_call_catching(struct kw_call *call, uintptr_t target, uintptr_t r10);
extern char kw_call_caught[];

/* Under "keywall learn", every domain's gate. */
extern char kw_counting_gate[];

#endif
