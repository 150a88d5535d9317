/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/entries.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/lookup/detours.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/stubs.h"

struct kw_entry_table kw_entry_tables[KW_MAX_DOMAINS];
struct kw_replacement kw_replacements[128];

uintptr_t kw_function_behind(uintptr_t address)
{
    for (size_t i = 0; i < KW_COUNT(kw_replacements) && kw_replacements[i].stand_in; i++) {
        if (kw_replacements[i].stand_in == address)
            return kw_replacements[i].original;
    }
    address = kw_gate_behind(address);
    kw_each_domain (domain) {
        uintptr_t target = kw_entry_target(domain, kw_stub_entry(domain, address));
        address = target ? target & ~KW_UNRESOLVED : address;
    }
    const struct kw_detour *detour = kw_detour_at(address);
    return detour ? detour->target & ~KW_UNRESOLVED : address;
}
