/* SPDX-License-Identifier: Apache-2.0 */
/* The entry points that KW_ENTRY declares, read from the notes of the object that holds them. */
#ifndef KEYWALL_MONITOR_LOOKUP_DECLARED_H
#define KEYWALL_MONITOR_LOOKUP_DECLARED_H

#include "sdk/monitor/base/state.h"

/* Start with all zeros. */
struct kw_entry_cursor {
    size_t header;
    struct kw_range notes;
    size_t count; /* Of the domain's entries, up to and with this one. */
    uintptr_t function;
    const char *domain;
    const char *name;
};

/* Steps to the object's next entry, whichever domain it names. */
bool kw_next_declared(const struct kw_domain *domain, struct kw_entry_cursor *cursor);
/* Steps to the domain's next entry. Its number is KW_FIRST_ENTRY + count - 1. */
bool kw_next_entry(const struct kw_domain *domain, struct kw_entry_cursor *cursor);

#endif
