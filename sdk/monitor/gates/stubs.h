/* SPDX-License-Identifier: Apache-2.0 */
/* Making the stubs of lookup/stubs.h. For the monitor only. */
#ifndef KEYWALL_MONITOR_GATES_STUBS_H
#define KEYWALL_MONITOR_GATES_STUBS_H

#include "sdk/monitor/base/state.h"

#define KW_BOUND_STUB_SIZE 32

/* Calls the function with the context, and then up to four of the caller's arguments. */
struct kw_binding {
    uintptr_t function;
    const void *context; /* Both lie in the monitor's image, aligned to 16. */
};

void kw_stubs_start_up(void);

/* Makes sure that the domain's first "count" entries have stubs. */
long kw_stubs_make(const struct kw_domain *domain, size_t count);

/* The same for detours, whose stubs lead to kw_call_hold. */
long kw_detour_stubs_make(size_t count);

/* Fills the numbered page with a stub for each binding, and returns its address. */
long kw_stubs_bind(size_t page, const struct kw_binding *bindings, size_t count);

#endif
