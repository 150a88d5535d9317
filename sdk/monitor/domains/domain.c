/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/domain.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/view.h"
#include "sdk/monitor/process/zone.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/sdk/privileges.h"
#include "sdk/monitor/sdk/sdk.h"

#include <sys/resource.h>

#define DEFAULT_HEAP (16UL << 30)
/* Its map is then short enough to share a page table with the stack and the first blocks. */
#define PACKED_HEAP (1UL << 30)
#define PAGE_TABLE_SPAN (2UL << 20)
#define GROWTH (256UL << 10)
/* Twice the limit on threads, since a call back into a domain takes a second slot. */
#define MAX_SLOTS 8192UL
/* Without a second thread, slots only nest. Fewer of them make mprotect's walk shorter. */
#define MAX_NESTED_SLOTS 256UL
#define STACK_SHIFT 23
#define SMALL_STACK_SHIFT 20
#define STACK_GUARD (64UL << 10)
#define MONITOR_STACK_SHIFT 18

const struct kw_domain *kw_stack_owner(uintptr_t address)
{
    kw_each_domain (domain) {
        if (kw_contains(domain->stacks, address))
            return domain;
    }
    const struct kw_domain *monitor = &kw_fixed.domains[KW_MONITOR];
    return kw_contains(monitor->stacks, address) ? monitor : NULL;
}

size_t kw_address_budget(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    kw_syscall(SYS_prlimit64, 0, RLIMIT_AS, 0, &limit);
    return limit.rlim_cur / 2 / (kw_fixed.domain_count + 1);
}

/*
 * Only usable pages are left out of core files. That also keeps the kernel from merging them with
 * the reserve beside them, which it would have to split again at every mprotect crossing.
 */
static long make_usable(struct kw_range range)
{
    long result = kw_syscall(SYS_madvise, range.start, range.size, MADV_DONTDUMP);
    if (!kw_failed(result))
        result = kw_mprotect(range, PROT_READ | PROT_WRITE);
    return kw_failed(result) ? result : kw_seal(range);
}

static long apply_key(const struct kw_domain *domain, struct kw_range range, int protection)
{
    if (!kw_fixed.pku)
        return 0;
    return kw_syscall(SYS_pkey_mprotect, range.start, range.size, protection, domain->pkey);
}

/* The key is on before any page is accessible. */
static long reserve(const struct kw_domain *domain, size_t size)
{
    long start = kw_zone_take(size);
    if (kw_failed(start))
        return start;
    long result = apply_key(domain, (struct kw_range){(uintptr_t)start, size}, PROT_NONE);
    return kw_failed(result) ? result : start;
}

static size_t choose_slots(struct kw_domain *domain, size_t budget)
{
    size_t slots =
        kw_fixed.pku || kw_granted(KW_GRANT_THREADS_SHARE_VIEW) ? MAX_SLOTS : MAX_NESTED_SLOTS;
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
    bool packed = !kw_fixed.pku && kw_is_strict(domain);
    size_t heap = kw_min(packed ? PACKED_HEAP : DEFAULT_HEAP, budget);
    heap = domain->rule->max_size ? domain->rule->max_size : heap;
    heap = kw_max(kw_min(heap, KW_MAX_HEAP) & -KW_UNIT, KW_UNIT);

    size_t stacks = slots << domain->stack_shift;
    size_t tables = kw_page_up(slots * sizeof(struct kw_slot)) + KW_MAX_ENTRIES * sizeof(uintptr_t);
    size_t control = sizeof(struct kw_control) + (heap >> KW_UNIT_SHIFT) * sizeof(uint32_t);
    size_t slack = packed ? PAGE_TABLE_SPAN : 0;
    size_t size = slack + stacks + STACK_GUARD + tables + kw_page_up(control) + KW_UNIT + heap;
    long result = reserve(domain, size);
    if (!kw_failed(result)) {
        uintptr_t start = (uintptr_t)result;
        /* A packed range's resident pages start just into a page table, which mprotect walks. */
        uintptr_t usable = start + stacks + (packed ? -(start + stacks) % slack : 0) + STACK_GUARD;
        domain->arena = (struct kw_range){start, size};
        domain->stacks = (struct kw_range){packed ? usable - stacks : start, stacks};
        domain->slots = (struct kw_slot *)usable;
        domain->control = (struct kw_control *)(usable + tables);
        domain->entries = (uintptr_t *)domain->control - KW_MAX_ENTRIES;
        domain->heap =
            (struct kw_range){(usable + tables + control + KW_UNIT - 1) & -KW_UNIT, heap};
        result = make_usable(kw_between(usable, first_extent(domain)));
    }
    if (packed && !kw_failed(result)) {
        domain->flipped = true;
        result = kw_domain_add_slot(domain) ? 0 : -ENOMEM;
    }
    if (kw_failed(result))
        kw_refuse("domain \"%s\" can't reserve %lu MiB: %s", domain->rule->name, size >> 20,
                  kw_error_text(result));
    domain->control->extent = first_extent(domain);
    kw_privileges_start_up(domain);
    if (!kw_fixed.pku)
        kw_view_adopt(domain);
}

/* A guard page, one stack, and a last page with the slot and the entry table. */
void kw_domain_create_monitor(struct kw_domain *monitor, uintptr_t dispatch)
{
    size_t stack = 1UL << MONITOR_STACK_SHIFT;
    long result = reserve(monitor, KW_PAGE + stack + KW_PAGE);
    if (!kw_failed(result)) {
        monitor->arena = (struct kw_range){(uintptr_t)result + KW_PAGE, stack + KW_PAGE};
        result = make_usable(monitor->arena);
    }
    if (kw_failed(result))
        kw_refuse("the monitor can't map its stack: %s", kw_error_text(result));
    monitor->stacks = (struct kw_range){monitor->arena.start, stack};
    monitor->stack_shift = MONITOR_STACK_SHIFT;
    monitor->slots = (struct kw_slot *)kw_end(monitor->stacks);
    monitor->entries = (uintptr_t *)(monitor->slots + 1);
    monitor->entries[0] = dispatch;
    monitor->slots->top = kw_end(monitor->stacks) - KW_NARROW_ARGUMENTS;
    *(struct kw_slot **)monitor->slots->top = monitor->slots;
    monitor->slots->state = monitor->slots->idle = 1 << KW_BIT_FREE;
}

/* Written at start, so it is resident, and read by every call. */
uintptr_t kw_domain_witness(const struct kw_domain *domain)
{
    if (kw_has_witness_apart(domain))
        return kw_witness_apart(domain).start;
    return domain->control ? (uintptr_t)domain->control : (uintptr_t)domain->slots;
}

/*
 * mprotect visits each resident page, so on that back end all but the start of a heap is of huge
 * pages, where the kernel has them. Returns where the new part of the heap should end.
 */
static uintptr_t prefer_huge_pages(const struct kw_domain *domain, uintptr_t end)
{
    const size_t huge = 2UL << 20;
    uintptr_t first = (domain->heap.start + GROWTH + huge - 1) & -huge;
    if (kw_fixed.pku || end <= first)
        return end;
    struct kw_range pages = kw_between(kw_max(first, domain->control->extent),
                                       kw_min((end + huge - 1) & -huge, kw_end(domain->heap)));
    kw_syscall(SYS_madvise, pages.start, pages.size, MADV_HUGEPAGE);
    return kw_end(pages);
}

bool kw_domain_grow(const struct kw_domain *domain, uintptr_t end)
{
    struct kw_control *control = domain->control;
    if (end <= control->extent)
        return true;
    end = kw_min(kw_max(end, control->extent + GROWTH), kw_end(domain->heap));
    end = prefer_huge_pages(domain, end);
    if (kw_failed(make_usable(kw_between(control->extent, end))))
        return false;
    control->extent = end;
    return true;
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
    return kw_between(base + STACK_GUARD, whole ? end : end - KW_WIDE_ARGUMENTS);
}

struct kw_slot *kw_domain_add_slot(const struct kw_domain *domain)
{
    struct kw_control *control = domain->control;
    if (control->slots_made > domain->slot_mask >> KW_SLOT_SHIFT)
        return NULL;
    struct kw_slot *slot = &domain->slots[control->slots_made];
    struct kw_range stack = kw_slot_stack(domain, slot);
    if (kw_failed(kw_fixed.pku ? kw_zone_commit(stack, domain->pkey) : make_usable(stack)))
        return NULL;
    slot->top = kw_end(stack) - KW_NARROW_ARGUMENTS;
    *(struct kw_slot **)slot->top = slot;
    slot->idle = 1 << KW_BIT_FREE;
    __atomic_store_n(&control->slots_made, control->slots_made + 1, __ATOMIC_RELEASE);
    __atomic_store_n(&slot->state, slot->idle, __ATOMIC_RELEASE);
    return slot;
}

static void copy_arguments(const struct kw_slot *slot, size_t skip, size_t size)
{
    uintptr_t from = slot->caller_sp + sizeof(uintptr_t);
    /* The return address was just written, so its page is there. */
    uintptr_t end = kw_page_up(from);
    while (end < from + size && kw_readable(end))
        end += KW_PAGE;
    struct kw_range source = kw_between(from + skip, kw_min(end, from + size));
    memcpy((void *)(slot->top + skip), (const void *)source.start, source.size);
}

void kw_slot_copy_arguments(const struct kw_slot *slot)
{
    copy_arguments(slot, 0, KW_NARROW_ARGUMENTS + (is_wide(slot) ? KW_WIDE_ARGUMENTS : 0));
}

bool kw_slot_widen(struct kw_slot *slot)
{
    struct kw_range page = {slot->top + KW_NARROW_ARGUMENTS, KW_WIDE_ARGUMENTS};
    if (kw_fixed.pku)
        kw_touch_witness();
    if (is_wide(slot) || kw_failed(make_usable(page)))
        return false;
    slot->idle = 1 << KW_BIT_FREE_WIDE;
    /* The callee owns the narrow part by now, and may have changed it. */
    copy_arguments(slot, KW_NARROW_ARGUMENTS, KW_NARROW_ARGUMENTS + KW_WIDE_ARGUMENTS);
    return true;
}

long kw_domain_add_data(const struct kw_domain *domain, struct kw_range data)
{
    for (size_t i = 0; i < KW_MAX_DATA_RANGES; i++) {
        if (domain->control->data[i].size)
            continue;
        long result = apply_key(domain, data, PROT_READ | PROT_WRITE);
        if (!kw_failed(result))
            result = make_usable(data);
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

void kw_domain_borrow(const struct kw_domain *domain)
{
    if (!kw_fixed.pku)
        kw_view_borrow(domain);
}

void kw_domain_return(const struct kw_domain *domain)
{
    if (!kw_fixed.pku)
        kw_view_return(domain);
}

void kw_touch_witness(void)
{
    (void)*(volatile const char *)kw_domain_witness(&kw_fixed.domains[KW_MONITOR]);
}
