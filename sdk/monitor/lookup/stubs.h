/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Where stubs lie: the few instructions that symbols are bound to in place of functions. They come
 * in rows, one for each domain and then the detours'.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_STUBS_H
#define KEYWALL_MONITOR_LOOKUP_STUBS_H

#include "sdk/monitor/base/state.h"

#define KW_STUB_SIZE 16UL
#define KW_DETOUR_ROW KW_MAX_DOMAINS

static inline uintptr_t kw_stub_in(size_t row, size_t number)
{
    return (uintptr_t)kw_stubs_start + (row * KW_MAX_ENTRIES + number) * KW_STUB_SIZE;
}

/* The reverse, or KW_MAX_ENTRIES for any other address. */
static inline size_t kw_stub_number(size_t row, uintptr_t address)
{
    size_t offset = address - kw_stub_in(row, 0);
    return offset % KW_STUB_SIZE ? KW_MAX_ENTRIES : kw_min(offset / KW_STUB_SIZE, KW_MAX_ENTRIES);
}

/* Calls an entry of the domain through its gate. */
static inline uintptr_t kw_stub(const struct kw_domain *domain, size_t entry)
{
    return kw_stub_in(domain->number, entry);
}

static inline size_t kw_stub_entry(const struct kw_domain *domain, uintptr_t address)
{
    return kw_stub_number(domain->number, address);
}

#endif
