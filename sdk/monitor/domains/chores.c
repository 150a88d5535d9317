/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/chores.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/domains/confine.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/mirror.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/process/libc.h"
#include "sdk/monitor/report.h"

static __typeof__(&kw_do_chore) gates[KW_MAX_DOMAINS];

void kw_chores_use_gate(const struct kw_domain *domain, uintptr_t gate)
{
    gates[domain->number] = (__typeof__(&kw_do_chore))gate;
}

static void abandon(const struct kw_domain *domain, size_t number)
{
    struct kw_slot *slot = &domain->slots[number % domain->control->slots_made];
    uint32_t waiting = kw_fixed.pku ? 1 << KW_BIT_CALLED_OUT : 0;
    __sync_bool_compare_and_swap(&slot->state, waiting, slot->idle);
}

static uintptr_t duplicate(const struct kw_domain *domain, const void *bytes, size_t size,
                           size_t block_size)
{
    void *block = kw_heap_allocate(domain, block_size);
    return block ? (uintptr_t)memcpy(block, bytes, size) : 0;
}

uintptr_t kw_do_chore(enum kw_chore chore, uintptr_t a, uintptr_t b, uintptr_t c)
{
    const struct kw_domain *domain = kw_current_domain();
    bool confined = domain->rule->kind == KW_KIND_CONFINE;
    bool own = kw_contains(domain->heap, a);
    if (chore == KW_CHORE_ABANDON)
        abandon(domain, a);
    else if (chore == KW_CHORE_TAKE_BACK)
        kw_take_back(domain, (struct kw_range){a, b});
    else if (chore == KW_CHORE_FREE && own)
        kw_heap_free(domain, (void *)a);
    else if (chore == KW_CHORE_RESIZE && own)
        return (uintptr_t)kw_heap_resize(domain, (void *)a, b);
    else if (chore == KW_CHORE_DUPLICATE && confined)
        return duplicate(domain, (const void *)a, b, c);
    else if (chore == KW_CHORE_COPY && confined)
        memcpy((void *)a, (const void *)b, c);
    else
        kw_gate_fault(domain, "misused a gate");
    return 0;
}

uintptr_t kw_chore(const struct kw_domain *domain, enum kw_chore chore, uintptr_t a, uintptr_t b,
                   uintptr_t c)
{
    if (kw_contains(domain->stacks, kw_stack_pointer()))
        return kw_do_chore(chore, a, b, c);
    if (domain->rule->kind == KW_KIND_CONFINE)
        return kw_confined_run(domain, (uintptr_t)kw_do_chore, chore, a, b, c);
    return gates[domain->number](chore, a, b, c);
}

/* The library's domain whose heap holds the block, or NULL. */
static inline const struct kw_domain *heap_owner(const void *block)
{
    kw_each_domain (domain) {
        if (kw_contains(domain->heap, (uintptr_t)block))
            return gates[domain->number] || domain->rule->kind == KW_KIND_CONFINE ? domain : NULL;
    }
    return NULL;
}

void kw_free_anywhere(void *block)
{
    const struct kw_domain *domain = heap_owner(block);
    if (domain)
        kw_chore(domain, KW_CHORE_FREE, (uintptr_t)block, 0, 0);
    else
        kw_libc.own_free(block);
}

void *kw_realloc_anywhere(void *block, size_t size)
{
    const struct kw_domain *domain = heap_owner(block);
    if (!domain)
        return kw_libc.own_realloc(block, size);
    enum kw_chore chore = size ? KW_CHORE_RESIZE : KW_CHORE_FREE;
    block = (void *)kw_chore(domain, chore, (uintptr_t)block, size, 0);
    if (size && !block)
        *kw_libc.errno_location() = ENOMEM;
    return block;
}
