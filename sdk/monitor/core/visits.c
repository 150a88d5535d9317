/* SPDX-License-Identifier: Apache-2.0 */
/* The static functions here are the errands: with what they call, all that runs with a domain open.
 */
#include "sdk/monitor/core/visits.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/inside/strict/shared.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/lookup/strict.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/memory/heap.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/privileges.h"

static long first(const struct kw_domain *domain, uintptr_t a, uintptr_t b, uintptr_t c)
{
    (void)a, (void)b, (void)c;
    domain->control->extent = domain->heap.start;
    if (domain->flipped && !kw_domain_add_slot(domain))
        return -ENOMEM;
    return kw_privileges_start_up(domain);
}

long kw_visit_first(const struct kw_domain *domain)
{
    return kw_fixed.back_end.first_visit(domain, first, 0, 0, 0);
}

static long add_slot(const struct kw_domain *domain, uintptr_t a, uintptr_t b, uintptr_t c)
{
    (void)a, (void)b, (void)c;
    const struct kw_slot *slot = kw_domain_add_slot(domain);
    return slot ? (slot - domain->slots) << KW_SLOT_SHIFT : -ENOMEM;
}

long kw_visit_add_slot(const struct kw_domain *domain)
{
    return kw_fixed.back_end.visit(domain, add_slot, 0, 0, 0);
}

/* An entry that both tables have stays as it is, since the domain resolves IFUNCs in its own. */
static long set_entries(const struct kw_domain *domain, uintptr_t table, uintptr_t count,
                        uintptr_t c)
{
    (void)c;
    const uintptr_t *entries = (const uintptr_t *)table;
    for (size_t i = 0; i < count; i++) {
        if (!entries[i] || !domain->entries[i])
            domain->entries[i] = entries[i];
    }
    domain->control->entries_made = (uint32_t)count;
    return 0;
}

void kw_visit_set_entries(const struct kw_domain *domain, const uintptr_t *entries, size_t count)
{
    kw_fixed.back_end.visit(domain, set_entries, (uintptr_t)entries, count, 0);
}

static long add_data(const struct kw_domain *domain, uintptr_t start, uintptr_t size, uintptr_t c)
{
    (void)c;
    return kw_domain_add_data(domain, (struct kw_range){start, size});
}

long kw_visit_add_data(const struct kw_domain *domain, struct kw_range data, const char *library)
{
    long result = kw_register_pages(data, domain, library);
    return kw_failed(result) ? result
                             : kw_fixed.back_end.visit(domain, add_data, data.start, data.size, 0);
}

static long drop_data(const struct kw_domain *domain, uintptr_t start, uintptr_t size, uintptr_t c)
{
    (void)c;
    kw_domain_drop_data(domain, (struct kw_range){start, size});
    return 0;
}

void kw_visit_drop_data(const struct kw_domain *domain, struct kw_range data)
{
    kw_fixed.back_end.visit(domain, drop_data, data.start, data.size, 0);
    kw_forget_pages(data);
}

static long keep_copy(const struct kw_domain *domain, uintptr_t bytes, uintptr_t size, uintptr_t c)
{
    (void)c;
    void *kept = kw_heap_keep(domain, size);
    return kept ? (long)memcpy(kept, (const void *)bytes, size) : 0;
}

uintptr_t kw_visit_keep_copy(const struct kw_domain *domain, struct kw_range bytes)
{
    return (uintptr_t)kw_fixed.back_end.visit(domain, keep_copy, bytes.start, bytes.size, 0);
}

/* The hooks let only the domain open its file. */
static long attach_shared(const struct kw_domain *domain, uintptr_t a, uintptr_t b, uintptr_t c)
{
    (void)a, (void)b, (void)c;
    kw_stricts[domain->number].shared =
        kw_shared_attach(domain, kw_strings_first(domain->rule->shared_file));
    return 0;
}

void kw_visit_attach_shared(const struct kw_domain *domain)
{
    kw_fixed.back_end.visit(domain, attach_shared, 0, 0, 0);
}

static long lock_heap(const struct kw_domain *domain, uintptr_t locked, uintptr_t b, uintptr_t c)
{
    (void)b, (void)c;
    if (locked)
        kw_acquire(&domain->control->heap.lock);
    else
        kw_release(&domain->control->heap.lock);
    return 0;
}

void kw_visit_lock_heap(const struct kw_domain *domain, bool locked)
{
    kw_fixed.back_end.visit(domain, lock_heap, locked, 0, 0);
}

static long copy(const struct kw_domain *domain, uintptr_t to, uintptr_t from, uintptr_t size)
{
    (void)domain;
    memcpy((void *)to, (const void *)from, size);
    return 0;
}

void kw_visit_copy(const struct kw_domain *domain, void *to, const void *from, size_t size)
{
    kw_fixed.back_end.visit(domain, copy, (uintptr_t)to, (uintptr_t)from, size);
}

static bool is_callout(uintptr_t code)
{
    return kw_contains(kw_between((uintptr_t)kw_callouts_start, (uintptr_t)kw_callouts_end),
                       code) ||
           kw_contains(kw_between((uintptr_t)kw_view_callout, (uintptr_t)kw_view_callout_end),
                       code);
}

static long widen(const struct kw_domain *domain, uintptr_t sp, uintptr_t address, uintptr_t c)
{
    (void)c;
    struct kw_slot *slot = kw_slot_at(domain, sp);
    if (!slot || !slot->top)
        return 0;
    /* The domain can write its slots, so the page is worked out from the stack's place. */
    uintptr_t page = kw_slot_wide_page(domain, slot);
    uintptr_t caller_sp = KW_ONCE(slot->caller_sp);
    if (address - page >= 2UL * KW_WIDE_ARGUMENTS)
        return 0;
    if (!kw_is_outside((struct kw_range){caller_sp, 2UL * KW_WIDE_ARGUMENTS}))
        return KW_FROM_PROTECTED;
    if (is_callout(*(const uintptr_t *)caller_sp))
        return KW_FROM_A_DOMAIN;
    return address - page < KW_WIDE_ARGUMENTS && kw_slot_widen(domain, slot, caller_sp)
               ? 1
               : KW_TOO_WIDE;
}

long kw_visit_widen(const struct kw_domain *domain, uintptr_t sp, uintptr_t address)
{
    return kw_fixed.back_end.visit(domain, widen, sp, address, 0);
}
