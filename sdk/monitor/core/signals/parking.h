/* SPDX-License-Identifier: Apache-2.0 */
/* Where a domain's registers wait while a handler runs. See lookup/threads.h. */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_PARKING_H
#define KEYWALL_MONITOR_CORE_SIGNALS_PARKING_H

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/lookup/threads.h"

/* When no place is free, takes the oldest: a handler that left by siglongjmp never frees its. */
void kw_park(struct kw_thread *thread, const struct kw_frame *frame, uintptr_t handler_frame,
             struct kw_suspended suspended);
/* Puts what was parked for the handler's frame, if anything, back in "frame", which may be NULL. */
bool kw_unpark(struct kw_thread *thread, uintptr_t handler_frame, struct kw_frame *frame,
               struct kw_suspended *suspended);

#endif
