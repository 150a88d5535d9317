/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's work for the shadow stack, which lookup/shadow.h describes. */
#ifndef KEYWALL_MONITOR_CORE_RETURNS_SHADOW_H
#define KEYWALL_MONITOR_CORE_RETURNS_SHADOW_H

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/lookup/objects.h"

/* For the monitor's operations. Each does nothing unless the policy asks for a shadow stack. */
struct kw_shadowed kw_shadow_describe(const struct kw_elf *elf, uintptr_t base);
void kw_shadow_opened(const struct kw_object *object);
void kw_shadow_closed(const struct kw_object *object);

/* For the signal handler. Closes the shadow's key if the signal found the gate with it open. */
void kw_shadow_interrupted(struct kw_frame *frame);
/* True if the fault was the shadow stack's, and the thread may go on. */
bool kw_shadow_handle_fault(struct kw_frame *frame, struct kw_local *local);

#endif
