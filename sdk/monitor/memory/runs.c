/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/runs.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/memory/arena.h"

/* A run this long goes back to the kernel when it is freed. */
#define RELEASE_UNITS ((4UL << 20) / KW_UNIT)

/* Lies at the start of a free run. The run's first and last map entries hold its length. */
struct kw_run {
    struct kw_run *next;
    struct kw_run **link;
};

static unsigned bin_of(uint32_t length)
{
    return 31 - (unsigned)__builtin_clz(length);
}

static void insert(const struct kw_domain *domain, uint32_t first, uint32_t length)
{
    struct kw_heap *heap = &domain->control->heap;
    struct kw_run *run = kw_unit_address(domain, first);
    run->link = &heap->runs[bin_of(length)];
    run->next = *run->link;
    if (run->next)
        run->next->link = &run->next;
    *run->link = run;
    heap->map[first] = heap->map[first + length - 1] = kw_map_entry(KW_TAG_FREE, length);
}

/* Returns the run's length. */
static uint32_t extract(const struct kw_domain *domain, uint32_t first)
{
    struct kw_heap *heap = &domain->control->heap;
    struct kw_run *run = kw_unit_address(domain, first);
    uint32_t length = kw_map_length(heap->map[first]);
    *run->link = run->next;
    if (run->next)
        run->next->link = run->link;
    *run = (struct kw_run){0};
    heap->map[first] = heap->map[first + length - 1] = 0;
    return length;
}

static bool raise_top(const struct kw_domain *domain, uint32_t length)
{
    struct kw_heap *heap = &domain->control->heap;
    if (length > (domain->heap.size >> KW_UNIT_SHIFT) - heap->top)
        return false;
    if (!kw_domain_grow(domain, (uintptr_t)kw_unit_address(domain, heap->top + length)))
        return false;
    heap->top += length;
    heap->clean = (uint32_t)kw_max(heap->clean, heap->top);
    return true;
}

bool kw_run_take_at(const struct kw_domain *domain, uint32_t first, uint32_t length)
{
    struct kw_heap *heap = &domain->control->heap;
    if (first == heap->top)
        return raise_top(domain, length);
    if (kw_map_tag(heap->map[first]) != KW_TAG_FREE || kw_map_length(heap->map[first]) < length)
        return false;
    uint32_t found = extract(domain, first);
    if (found > length)
        insert(domain, first + length, found - length);
    return true;
}

uint32_t kw_run_take(const struct kw_domain *domain, uint32_t length)
{
    struct kw_heap *heap = &domain->control->heap;
    for (unsigned bin = bin_of(length); bin < KW_RUN_BINS; bin++) {
        for (struct kw_run *run = heap->runs[bin]; run; run = run->next) {
            uint32_t first = kw_unit_of(domain, run);
            if (kw_run_take_at(domain, first, length))
                return first;
        }
    }
    uint32_t first = heap->top;
    return raise_top(domain, length) ? first : KW_NO_RUN;
}

void kw_run_give(const struct kw_domain *domain, uint32_t first, uint32_t length)
{
    struct kw_heap *heap = &domain->control->heap;
    heap->map[first] = 0;
    if (length >= RELEASE_UNITS) {
        long result = kw_syscall(SYS_madvise, kw_unit_address(domain, first),
                                 (size_t)length << KW_UNIT_SHIFT, MADV_DONTNEED);
        if (result == 0 && first + length == heap->clean)
            heap->clean = first;
    }
    if (first > 0 && kw_map_tag(heap->map[first - 1]) == KW_TAG_FREE) {
        first -= kw_map_length(heap->map[first - 1]);
        length += extract(domain, first);
    }
    if (first + length == heap->top) {
        heap->top = first;
        return;
    }
    if (kw_map_tag(heap->map[first + length]) == KW_TAG_FREE)
        length += extract(domain, first + length);
    insert(domain, first, length);
}
