/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/arena.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/memory/pages.h"

#define GROWTH (256UL << 10)
#define HUGE_PAGE (2UL << 20)

/*
 * mprotect visits each resident page, so on that back end all but the start of a heap is of huge
 * pages, where the kernel has them.
 */
static uintptr_t huge_from(const struct kw_domain *domain)
{
    return kw_fixed.back_end.dear_pages ? (domain->heap.start + GROWTH + HUGE_PAGE - 1) & -HUGE_PAGE
                                        : UINTPTR_MAX;
}

static bool extend(const struct kw_domain *domain, uintptr_t extent, uintptr_t end)
{
    end = end > huge_from(domain) ? (end + HUGE_PAGE - 1) & -HUGE_PAGE : kw_page_up(end);
    end = kw_min(end, kw_end(domain->heap));
    if (kw_failed(kw_fixed.back_end.grow(domain, kw_between(extent, end))))
        return false;
    struct kw_range huge = kw_between(kw_max(extent, huge_from(domain)), end);
    if (huge.size)
        kw_syscall(SYS_madvise, huge.start, huge.size, MADV_HUGEPAGE);
    domain->control->extent = end;
    return true;
}

/* By an eighth at least, unless a limit leaves room only for what is needed. */
bool kw_domain_grow(const struct kw_domain *domain, uintptr_t end)
{
    uintptr_t extent = KW_ONCE(domain->control->extent);
    if (end <= extent)
        return true;
    uintptr_t ample = extent + kw_max(GROWTH, (extent - domain->heap.start) / 8);
    return (ample > end && extend(domain, extent, ample)) || extend(domain, extent, end);
}

static bool is_wide(const struct kw_slot *slot)
{
    return slot->idle == 1 << KW_BIT_FREE_WIDE;
}

struct kw_range kw_slot_stack(const struct kw_domain *domain, const struct kw_slot *slot)
{
    size_t number = (size_t)(slot - domain->slots) ^ kw_slot_flip(domain);
    uintptr_t base = domain->stacks.start + (number << domain->stack_shift);
    uintptr_t end = base + (1UL << domain->stack_shift);
    bool whole = domain->flipped || is_wide(slot);
    return kw_between(base + KW_STACK_GUARD, whole ? end : end - KW_WIDE_ARGUMENTS);
}

struct kw_slot *kw_domain_add_slot(const struct kw_domain *domain)
{
    struct kw_control *control = domain->control;
    uint32_t made = KW_ONCE(control->slots_made);
    if (made > domain->slot_mask >> KW_SLOT_SHIFT)
        return NULL;
    struct kw_slot *slot = &domain->slots[made];
    struct kw_range stack = kw_slot_stack(domain, slot);
    if (kw_failed(kw_commit_pages(stack, domain->pkey)))
        return NULL;
    uintptr_t top = slot->top = kw_end(stack) - KW_NARROW_ARGUMENTS;
    *(struct kw_slot **)top = slot;
    slot->idle = 1 << KW_BIT_FREE;
    __atomic_store_n(&control->slots_made, made + 1, __ATOMIC_RELEASE);
    __atomic_store_n(&slot->state, slot->idle, __ATOMIC_RELEASE);
    return slot;
}

static void copy_arguments(uintptr_t top, uintptr_t caller_sp, size_t skip, size_t size)
{
    uintptr_t from = caller_sp + sizeof(uintptr_t);
    /* The return address was just written, so its page is there. */
    uintptr_t end = kw_page_up(from);
    while (end < from + size && kw_readable(end))
        end += KW_PAGE;
    struct kw_range source = kw_between(from + skip, kw_min(end, from + size));
    memcpy((void *)(top + skip), (const void *)source.start, source.size);
}

void kw_slot_copy_arguments(const struct kw_slot *slot)
{
    copy_arguments(slot->top, slot->caller_sp, 0,
                   KW_NARROW_ARGUMENTS + (is_wide(slot) ? KW_WIDE_ARGUMENTS : 0));
}

uintptr_t kw_slot_wide_page(const struct kw_domain *domain, const struct kw_slot *slot)
{
    size_t number = (size_t)(slot - domain->slots);
    return domain->stacks.start + ((number + 1) << domain->stack_shift) - KW_WIDE_ARGUMENTS;
}

bool kw_slot_widen(const struct kw_domain *domain, struct kw_slot *slot, uintptr_t caller_sp)
{
    struct kw_range page = {kw_slot_wide_page(domain, slot), KW_WIDE_ARGUMENTS};
    if (is_wide(slot) || kw_failed(kw_commit_pages(page, domain->pkey)))
        return false;
    slot->idle = 1 << KW_BIT_FREE_WIDE;
    /* The callee owns the narrow part by now, and may have changed it. */
    copy_arguments(page.start - KW_NARROW_ARGUMENTS, caller_sp, KW_NARROW_ARGUMENTS,
                   KW_NARROW_ARGUMENTS + KW_WIDE_ARGUMENTS);
    return true;
}

long kw_domain_add_data(const struct kw_domain *domain, struct kw_range data)
{
    for (size_t i = 0; i < KW_MAX_DATA_RANGES; i++) {
        if (domain->control->data[i].size)
            continue;
        long result = kw_enclose_pages(data, domain->pkey);
        if (!kw_failed(result))
            domain->control->data[i] = data;
        return result;
    }
    return -ENOMEM;
}

void kw_domain_drop_data(const struct kw_domain *domain, struct kw_range data)
{
    for (size_t i = 0; i < KW_MAX_DATA_RANGES; i++) {
        if (domain->control->data[i].start == data.start)
            domain->control->data[i] = (struct kw_range){0};
    }
}
