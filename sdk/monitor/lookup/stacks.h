/* SPDX-License-Identifier: Apache-2.0 */
/* Whose stack an address lies on, and whose rights a thread has. */
#ifndef KEYWALL_MONITOR_LOOKUP_STACKS_H
#define KEYWALL_MONITOR_LOOKUP_STACKS_H

#include "sdk/monitor/base/state.h"

/* The domain, or the monitor, whose stacks hold the address, or NULL. */
const struct kw_domain *kw_stack_owner(uintptr_t address);

/* The policy's domain that the calling code runs in, or NULL. Never a confined one. */
const struct kw_domain *kw_current_domain(void);

#endif
