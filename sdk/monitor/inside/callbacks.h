/* SPDX-License-Identifier: Apache-2.0 */
/* Callbacks leave the library's domain, and run with the program's rights on its stack. */
#ifndef KEYWALL_MONITOR_INSIDE_CALLBACKS_H
#define KEYWALL_MONITOR_INSIDE_CALLBACKS_H

#include "sdk/monitor/base/call.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/lookup/detours.h"

/* Small and negative numbers stand for no function, like SQLITE_TRANSIENT. */
static inline bool kw_is_marker(uintptr_t function)
{
    return (intptr_t)function < (intptr_t)KW_PAGE;
}

/* The stub that leaves the domain, and calls the function as the rule describes. */
uintptr_t kw_callback_for(const struct kw_domain *domain, uintptr_t function,
                          const struct kw_rule *rule);

/* Replaces each allocator hook in the scope by its default, and each callback by its detour. */
void kw_callbacks_divert(const struct kw_domain *domain, struct kw_rules rules,
                         struct kw_scope scope);
/*
 * The same for a struct that may be constant, and that the library may keep. Returns a copy that
 * lasts, unless the struct has no such fields.
 */
uintptr_t kw_callbacks_divert_copy(const struct kw_domain *domain, const struct kw_rule *rule,
                                   uintptr_t original);

/* The half of a callback that runs inside the domain. Returns 0. */
uintptr_t kw_callback_leave(const struct kw_detour *detour, struct kw_call *call);

/* An exception can't unwind from outside through a closed stack, so it is thrown anew inside. */
extern __thread struct kw_thrown kw_thrown_outside __attribute__((tls_model("initial-exec")));

#endif
