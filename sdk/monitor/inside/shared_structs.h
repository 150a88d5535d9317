/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A struct that both sides write. During a call its allocator hooks are the library's own, and
 * between calls the program's.
 */
#ifndef KEYWALL_MONITOR_INSIDE_SHARED_STRUCTS_H
#define KEYWALL_MONITOR_INSIDE_SHARED_STRUCTS_H

#include "sdk/monitor/base/profile.h"

/* Fills each struct that the call makes a copy of another, so that it starts with the same. */
void kw_structs_copy(const struct kw_domain *domain, struct kw_rules rules, struct kw_scope scope);

/* What the library gets in place of a hook: null, until it has shown a default of its own. */
uintptr_t kw_hook_default(const struct kw_domain *domain, const struct kw_rule *hook);
/* After a call, "place" holds what the library left there. Puts the program's hook back, if any. */
void kw_hook_restore(const struct kw_domain *domain, const struct kw_rule *hook, uintptr_t *place,
                     uintptr_t programs);
/* A library is about to be unmapped. */
void kw_hook_defaults_forget(const struct kw_domain *domain, struct kw_range library);

#endif
