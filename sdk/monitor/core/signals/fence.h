/* SPDX-License-Identifier: Apache-2.0 */
/* The signal handler's part in the fence of outside/fence.h. */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_FENCE_H
#define KEYWALL_MONITOR_CORE_SIGNALS_FENCE_H

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/state.h"

/* True if the signal was the fence's. */
bool kw_fence_arrived(struct kw_frame *frame);
/* Sets "fenced" for the code that the frame returns to. */
void kw_fence_resume(const struct kw_frame *frame, struct kw_local *local);

#endif
