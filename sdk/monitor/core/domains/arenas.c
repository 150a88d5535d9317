/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/arenas.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/heap_state.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/core/runtime/space.h"
#include "sdk/monitor/core/visits.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/mirror.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/privileges.h"
#include "sdk/monitor/memory/zone.h"

#include <sys/resource.h>

#define DEFAULT_HEAP (16UL << 30)
/* Its map is then short enough to share a page table with the stack and the first blocks. */
#define PACKED_HEAP (1UL << 30)
/* What a private runtime's ld.so and malloc take beyond the library's blocks. */
#define RUNTIMES_OWN_HEAP (256UL << 10)
#define LOCKED_AHEAD (64UL << 20)
#define PAGE_TABLE_SPAN (2UL << 20)
/* Twice the limit on threads, since a call back into a domain takes a second slot. */
#define MAX_SLOTS 8192UL
/* Without a second thread, slots only nest. Fewer of them make mprotect's walk shorter. */
#define MAX_NESTED_SLOTS 256UL
#define LEAST_STACK_SHIFT 23
#define MOST_STACK_SHIFT 28
#define STACKS_IN_LIMIT 16

static size_t limit_on(int resource)
{
    struct rlimit limit = {0};
    kw_syscall(SYS_prlimit64, 0, resource, 0, &limit);
    return limit.rlim_cur;
}

static size_t memory_limit(void)
{
    return kw_min(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA));
}

/* Stacks are as large as the program's may grow, within those bounds. */
static uint32_t choose_stack_shift(void)
{
    /* Unlike the program's, each counts in full against the limits on memory. */
    size_t size = kw_min(limit_on(RLIMIT_STACK), memory_limit() / STACKS_IN_LIMIT);
    uint32_t shift = LEAST_STACK_SHIFT;
    while (shift < MOST_STACK_SHIFT && 1UL << shift < size)
        shift++;
    return shift;
}

struct layout {
    bool packed;
    uint32_t stack_shift;
    size_t slots;
    size_t slack, stacks, tables, control, heap, areas; /* In bytes. */
    size_t size;
};

static struct layout layout_of(const struct kw_domain *domain)
{
    struct layout layout = {
        .packed = kw_fixed.back_end.dear_pages && kw_is_strict(domain),
        .stack_shift = choose_stack_shift(),
        .slots = kw_allows_threads() ? MAX_SLOTS : MAX_NESTED_SLOTS,
    };
    size_t heap = domain->rule->max_size ? domain->rule->max_size
                  : layout.packed        ? PACKED_HEAP
                                         : DEFAULT_HEAP;
    heap += kw_is_confined(domain) ? RUNTIMES_OWN_HEAP : 0;
    layout.areas = kw_is_confined(domain) ? KW_AREAS_SIZE : 0;
    layout.heap = kw_max(kw_min(heap, KW_MAX_HEAP) & -KW_UNIT, KW_UNIT);
    layout.slack = layout.packed ? PAGE_TABLE_SPAN : 0;
    layout.stacks = layout.slots << layout.stack_shift;
    layout.tables =
        kw_page_up(layout.slots * sizeof(struct kw_slot)) + KW_MAX_ENTRIES * sizeof(uintptr_t);
    layout.control = sizeof(struct kw_control) + (layout.heap >> KW_UNIT_SHIFT) * sizeof(uint32_t);
    layout.size = KW_PAGE + layout.slack + layout.stacks + KW_STACK_GUARD + layout.tables +
                  kw_page_up(layout.control) + KW_UNIT + layout.heap + layout.areas + KW_PAGE;
    return layout;
}

size_t kw_arenas_size(void)
{
    size_t size = 0;
    kw_each_domain (domain)
        size += layout_of(domain).size * (kw_has_mirror(domain) ? 2 : 1);
    return size;
}

void kw_domain_create(struct kw_domain *domain)
{
    struct layout layout = layout_of(domain);
    domain->arena = (struct kw_range){kw_zone_claim(layout.size), layout.size};
    /* The daemon knows by these two that the process still has the arena. */
    kw_zone_add_wall(domain->arena.start);
    kw_zone_add_wall(kw_end(domain->arena) - KW_PAGE);

    uintptr_t start = domain->arena.start + KW_PAGE;
    uintptr_t usable = start + layout.stacks;
    /* A packed range's resident pages start just into a page table, which mprotect walks. */
    usable += (layout.packed ? -usable % PAGE_TABLE_SPAN : 0) + KW_STACK_GUARD;
    domain->flipped = layout.packed;
    domain->stack_shift = layout.stack_shift;
    domain->slot_mask = (uint32_t)((layout.slots - 1) << KW_SLOT_SHIFT);
    domain->stacks =
        (struct kw_range){layout.packed ? usable - layout.stacks : start, layout.stacks};
    domain->slots = (struct kw_slot *)usable;
    domain->control = (struct kw_control *)(usable + layout.tables);
    domain->entries = (uintptr_t *)domain->control - KW_MAX_ENTRIES;
    domain->heap = (struct kw_range){
        ((uintptr_t)domain->control + layout.control + KW_UNIT - 1) & -KW_UNIT, layout.heap};

    kw_privileges_check(domain->rule);
    long result = kw_commit_pages(kw_between(usable, domain->heap.start), domain->pkey);
    if (!kw_failed(result))
        result = kw_visit_first(domain);
    if (kw_failed(result))
        kw_refuse("domain \"%s\" can't map its tables: %s", domain->rule->name,
                  kw_error_text(result));
}

long kw_serve_add_slot(const struct kw_add_slot_request *request)
{
    return kw_visit_add_slot(&kw_fixed.domains[request->domain]);
}

/* What a domain may map ahead of need, so that the program still has most of what it may use. */
static size_t room_ahead(void)
{
    size_t room = memory_limit() / 4 / kw_fixed.domain_count;
    /* After mlockall, new pages are resident at once, and can't be discarded. */
    long page = kw_outside_zone(kw_map_anonymous(KW_PAGE, PROT_NONE), KW_PAGE);
    if (kw_failed(page))
        return 0;
    if (kw_failed(kw_syscall(SYS_madvise, page, KW_PAGE, MADV_DONTNEED)))
        room = kw_min(room, LOCKED_AHEAD);
    kw_unmap((struct kw_range){(uintptr_t)page, KW_PAGE});
    return kw_page_down(room);
}

static long map_heap_ahead(const struct kw_domain *domain, size_t room)
{
    uintptr_t extent, end = domain->heap.start + kw_min(room, domain->heap.size);
    long result = 0;
    kw_visit_lock_heap(domain, true);
    kw_visit_copy(domain, &extent, &domain->control->extent, sizeof(extent));
    if (extent >= domain->heap.start && extent < end) {
        result = kw_commit_pages(kw_between(extent, end), domain->pkey);
        if (!kw_failed(result))
            kw_visit_copy(domain, &domain->control->extent, &end, sizeof(end));
    }
    kw_visit_lock_heap(domain, false);
    return result;
}

/*
 * A filter that lists the program's own calls won't list those that key and seal pages, so a stack
 * and the rest of each heap are mapped while they still work.
 */
long kw_serve_before_filter(const struct kw_before_filter_request *request)
{
    (void)request;
    size_t room = room_ahead();
    kw_each_domain (domain) {
        uint32_t slots;
        if (kw_is_keyless(domain))
            continue;
        if (kw_is_confined(domain)) {
            kw_space_map_ahead(domain, room);
            continue;
        }
        kw_visit_copy(domain, &slots, &domain->control->slots_made, sizeof(slots));
        if (!slots)
            kw_visit_add_slot(domain);
        /* Under strict overcommit, the whole heap may be too much. */
        if (kw_failed(map_heap_ahead(domain, room)))
            map_heap_ahead(domain, kw_min(room, LOCKED_AHEAD));
    }
    return 0;
}
