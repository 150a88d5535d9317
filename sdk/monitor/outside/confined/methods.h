/* SPDX-License-Identifier: Apache-2.0 */
/* Function pointers on their way into a confined library, and what they show about its own. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_METHODS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_METHODS_H

#include "sdk/monitor/lookup/detours.h"

/* What the library gets for a function pointer that has the rule. */
uintptr_t kw_diverted(const struct kw_domain *domain, const struct kw_rule *rule,
                      uintptr_t function);

/* Of one of its functions: its own, or else those of a field that held it. */
struct kw_rules kw_rules_for(const struct kw_detour *detour);
/* For an IFUNC, what its resolver gives. */
uintptr_t kw_target_of(const struct kw_detour *detour);

#endif
