/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/entries.h"

#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/core/visits.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/lookup/entries.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/stubs.h"

long kw_entry_add(const struct kw_domain *domain, uintptr_t function)
{
    struct kw_entry_table *table = &kw_entry_tables[domain->number];
    while (table->first_free < KW_MAX_ENTRIES && table->targets[table->first_free])
        table->first_free++;
    if (table->first_free == KW_MAX_ENTRIES)
        return -E2BIG;
    table->targets[table->first_free] = function;
    table->count = kw_max(table->count, table->first_free + 1);
    return (long)table->first_free;
}

long kw_entry_for(const struct kw_domain *domain, uintptr_t function)
{
    const struct kw_entry_table *table = &kw_entry_tables[domain->number];
    for (size_t entry = 0; entry < table->count; entry++) {
        if (table->targets[entry] == function)
            return (long)entry;
    }
    return kw_entry_add(domain, function);
}

void kw_entry_drop(const struct kw_domain *domain, size_t entry)
{
    struct kw_entry_table *table = &kw_entry_tables[domain->number];
    table->targets[entry] = 0;
    table->first_free = kw_min(table->first_free, entry);
}

long kw_entries_publish(const struct kw_domain *domain)
{
    const struct kw_entry_table *table = &kw_entry_tables[domain->number];
    kw_visit_set_entries(domain, table->targets, table->count);
    return kw_stubs_make(domain, table->count);
}

long kw_serve_gate_for(const struct kw_gate_for_request *request)
{
    const struct kw_domain *domain = &kw_fixed.domains[request->domain];
    uintptr_t known = kw_gate_behind(request->function);
    if (kw_entry_target(domain, kw_stub_entry(domain, known)))
        return (long)known;
    long entry = request->function ? kw_entry_for(domain, request->function) : -EINVAL;
    long result = kw_failed(entry) ? entry : kw_entries_publish(domain);
    return kw_failed(result) ? result : (long)kw_stub(domain, (size_t)entry);
}
