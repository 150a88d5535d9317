/* SPDX-License-Identifier: Apache-2.0 */
/* The shadow stack's memory. For the signal handler only. */
#ifndef KEYWALL_MONITOR_RETURNS_PAGES_H
#define KEYWALL_MONITOR_RETURNS_PAGES_H

#include "sdk/monitor/state.h"

/* The domain whose key the shadow of this stack word has, or NULL for the shadow's own key. */
const struct kw_domain *kw_shadow_owner(uintptr_t word);

/* Makes the shadow of this stack word usable, or ends the process and says why. */
void kw_shadow_map(uintptr_t word);

#endif
