/* SPDX-License-Identifier: Apache-2.0 */
/* The few instructions that symbols are bound to in place of functions. For the monitor only. */
#ifndef KEYWALL_MONITOR_STUBS_H
#define KEYWALL_MONITOR_STUBS_H

#include "sdk/monitor/state.h"

#define KW_MAX_BOUND_PAGES 128
#define KW_BOUND_STUB_SIZE 32

/* Calls the function with the context, and then up to four of the caller's arguments. */
struct kw_binding {
    uintptr_t function;
    const void *context; /* Both lie in the monitor's image, aligned to 16. */
};

void kw_stubs_start_up(void);

/* Makes sure that the domain's first "count" entries have stubs. */
long kw_stubs_make(const struct kw_domain *domain, size_t count);
/* Calls an entry of the domain through its gate. */
uintptr_t kw_stub(const struct kw_domain *domain, size_t entry);
/* The reverse, or KW_MAX_ENTRIES for any other address. */
size_t kw_stub_entry(const struct kw_domain *domain, uintptr_t address);

/* The same three for detours, whose stubs lead to kw_call_hold. */
long kw_detour_stubs_make(size_t count);
uintptr_t kw_detour_stub(size_t number);
size_t kw_detour_stub_number(uintptr_t address);

/* Fills the numbered page with a stub for each binding, and returns its address. */
long kw_stubs_bind(size_t page, const struct kw_binding *bindings, size_t count);

#endif
