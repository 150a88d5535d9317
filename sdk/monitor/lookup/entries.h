/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's own copy of each domain's entry table. It never reads the domain's. */
#ifndef KEYWALL_MONITOR_LOOKUP_ENTRIES_H
#define KEYWALL_MONITOR_LOOKUP_ENTRIES_H

#include "sdk/monitor/base/state.h"

struct kw_entry_table {
    size_t count;
    size_t first_free; /* No entry before it is free. */
    uintptr_t targets[KW_MAX_ENTRIES];
};

extern struct kw_entry_table kw_entry_tables[KW_MAX_DOMAINS];

/* 0 for an entry that is free, or past the last. */
static inline uintptr_t kw_entry_target(const struct kw_domain *domain, size_t entry)
{
    return entry < KW_MAX_ENTRIES ? kw_entry_tables[domain->number].targets[entry] : 0;
}

/* A function of the monitor's that has taken the place of a library's. */
struct kw_replacement {
    uintptr_t stand_in; /* 0 past the last. */
    uintptr_t original;
};

extern struct kw_replacement kw_replacements[128];

/* The function that a stub or a stand-in leads to. Any other address stays as it is. */
uintptr_t kw_function_behind(uintptr_t address);

#endif
