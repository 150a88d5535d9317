/* SPDX-License-Identifier: Apache-2.0 */
/* Leaving a domain without returning: exceptions, cancellation and pthread_exit. */
#ifndef KEYWALL_MONITOR_INSIDE_UNWIND_H
#define KEYWALL_MONITOR_INSIDE_UNWIND_H

#include "sdk/monitor/base/domain.h"

/* Makes the gate's exit call rdx with rax, as if the gate's caller had. */
void kw_slot_continue_outside(struct kw_slot *slot);

#endif
