/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/arenas.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/heap_state.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/core/visits.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/privileges.h"
#include "sdk/monitor/memory/zone.h"

#define DEFAULT_HEAP (16UL << 30)
/* Its map is then short enough to share a page table with the stack and the first blocks. */
#define PACKED_HEAP (1UL << 30)
#define PAGE_TABLE_SPAN (2UL << 20)
/* Twice the limit on threads, since a call back into a domain takes a second slot. */
#define MAX_SLOTS 8192UL
/* Without a second thread, slots only nest. Fewer of them make mprotect's walk shorter. */
#define MAX_NESTED_SLOTS 256UL
#define STACK_SHIFT 23
#define SMALL_STACK_SHIFT 20

static size_t choose_slots(struct kw_domain *domain, size_t budget)
{
    size_t slots = kw_allows_threads() ? MAX_SLOTS : MAX_NESTED_SLOTS;
    domain->stack_shift = budget >> STACK_SHIFT >= 64 ? STACK_SHIFT : SMALL_STACK_SHIFT;
    while (slots > 2 && slots << domain->stack_shift > budget)
        slots /= 2;
    domain->slot_mask = (uint32_t)((slots - 1) << KW_SLOT_SHIFT);
    return slots;
}

/* In a sealed zone a domain can't change its own pages, so its whole heap is usable at once. */
static uintptr_t first_extent(const struct kw_domain *domain)
{
    return kw_fixed.sealed ? kw_end(domain->heap) : domain->heap.start;
}

void kw_domain_create(struct kw_domain *domain)
{
    size_t budget = kw_address_budget();
    size_t slots = choose_slots(domain, budget / 4);
    bool packed = kw_fixed.back_end.dear_pages && kw_is_strict(domain);
    size_t heap = kw_min(packed ? PACKED_HEAP : DEFAULT_HEAP, budget);
    heap = domain->rule->max_size ? domain->rule->max_size : heap;
    heap = kw_max(kw_min(heap, KW_MAX_HEAP) & -KW_UNIT, KW_UNIT);

    size_t stacks = slots << domain->stack_shift;
    size_t tables = kw_page_up(slots * sizeof(struct kw_slot)) + KW_MAX_ENTRIES * sizeof(uintptr_t);
    size_t control = sizeof(struct kw_control) + (heap >> KW_UNIT_SHIFT) * sizeof(uint32_t);
    size_t slack = packed ? PAGE_TABLE_SPAN : 0;
    size_t size = slack + stacks + KW_STACK_GUARD + tables + kw_page_up(control) + KW_UNIT + heap;
    long result = kw_zone_reserve(domain, size);
    if (!kw_failed(result)) {
        uintptr_t start = (uintptr_t)result;
        /* A packed range's resident pages start just into a page table, which mprotect walks. */
        uintptr_t usable =
            start + stacks + (packed ? -(start + stacks) % slack : 0) + KW_STACK_GUARD;
        domain->arena = (struct kw_range){start, size};
        domain->stacks = (struct kw_range){packed ? usable - stacks : start, stacks};
        domain->slots = (struct kw_slot *)usable;
        domain->control = (struct kw_control *)(usable + tables);
        domain->entries = (uintptr_t *)domain->control - KW_MAX_ENTRIES;
        domain->heap =
            (struct kw_range){(usable + tables + control + KW_UNIT - 1) & -KW_UNIT, heap};
        result = kw_make_usable(kw_between(usable, first_extent(domain)));
    }
    domain->flipped = packed;
    kw_privileges_check(domain->rule);
    if (!kw_failed(result))
        result = kw_visit_first(domain, first_extent(domain));
    if (kw_failed(result))
        kw_refuse("domain \"%s\" can't reserve %lu MiB: %s", domain->rule->name, size >> 20,
                  kw_error_text(result));
}

long kw_serve_add_slot(const struct kw_add_slot_request *request)
{
    return kw_visit_add_slot(&kw_fixed.domains[request->domain]);
}
