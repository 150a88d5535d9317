/* SPDX-License-Identifier: Apache-2.0 */
/* Callbacks leave the library's domain, and run with the program's rights on its stack. */
#ifndef KEYWALL_MONITOR_CALLBACKS_H
#define KEYWALL_MONITOR_CALLBACKS_H

#include "sdk/monitor/gates/detours.h"

/* Small and negative numbers stand for no function, like SQLITE_TRANSIENT. */
static inline bool kw_is_marker(uintptr_t function)
{
    return (intptr_t)function < (intptr_t)KW_PAGE;
}

/* Replaces each allocator hook in the scope by its default, and each callback by its detour. */
void kw_callbacks_divert(const struct kw_domain *domain, struct kw_rules rules,
                         struct kw_scope scope);
/*
 * The same for a struct that may be constant, and that the library may keep. Returns a copy that
 * lasts, unless the struct has no such fields.
 */
uintptr_t kw_callbacks_divert_copy(const struct kw_domain *domain, const struct kw_rule *rule,
                                   uintptr_t original);

/* The operation that makes a callback's detour. The rules are the number of a rule. */
long kw_callback_add(const struct kw_domain *domain, uintptr_t function, size_t rule);

/* The two halves of a callback: inside the domain, and outside a protect domain. Both return 0. */
uintptr_t kw_callback_leave(const struct kw_detour *detour, struct kw_call *call);
uintptr_t kw_callback_arrive(const struct kw_detour *detour, struct kw_call *call);

#endif
