/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Files are mapped and unmapped as the runtime asks. The other areas are keyed once, from their
 * ends inwards, and after that only opened and closed. None is sealed: the program may write it
 * anyway.
 */
#include "sdk/monitor/core/runtime/space.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/pku.h"

#define MAX_RANGES 4096
#define GROWTH (1UL << 20)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static struct space {
    bool is_ready;
    struct kw_range unkeyed[KW_AREAS];
    uintptr_t break_end; /* As the runtime set it. */
    uintptr_t ring_next;
    size_t count;
    struct kw_range used[MAX_RANGES]; /* In order. Neighbours merge. */
    size_t frozen_count;
    struct kw_range frozen[KW_MAX_FROZEN];
    uintptr_t frozen_break;
} spaces[KW_MAX_DOMAINS];

bool kw_is_filtered;

static struct space *space_of(const struct kw_domain *domain)
{
    struct space *space = &spaces[domain->number];
    if (!space->is_ready) {
        for (enum kw_area area = 0; area < KW_AREAS; area++)
            space->unkeyed[area] = kw_area(domain, area);
        space->break_end = domain->heap.start;
        space->is_ready = true;
    }
    return space;
}

/* Marks the pages as used or free. False, with no change, if the table is full. */
static bool mark(struct space *space, struct kw_range pages, bool is_used)
{
    size_t first = 0;
    while (first < space->count && kw_end(space->used[first]) < pages.start)
        first++;
    size_t end = first;
    while (end < space->count && space->used[end].start <= kw_end(pages))
        end++;
    uintptr_t low = first < end ? kw_min(space->used[first].start, pages.start) : pages.start;
    uintptr_t high =
        first < end ? kw_max(kw_end(space->used[end - 1]), kw_end(pages)) : kw_end(pages);
    struct kw_range pieces[2];
    size_t count = 0;
    if (is_used || low < pages.start)
        pieces[count++] = kw_between(low, is_used ? high : pages.start);
    if (!is_used && high > kw_end(pages))
        pieces[count++] = kw_between(kw_end(pages), high);
    if (space->count - (end - first) + count > MAX_RANGES)
        return false;
    memmove(space->used + first + count, space->used + end, (space->count - end) * sizeof(*pieces));
    memcpy(space->used + first, pieces, count * sizeof(*pieces));
    space->count += count - (end - first);
    return true;
}

/* The lowest or the highest free pages within the bounds, or 0. */
static uintptr_t find(const struct space *space, struct kw_range bounds, size_t size, bool highest)
{
    uintptr_t found = 0;
    for (size_t i = 0; i <= space->count && (highest || !found); i++) {
        uintptr_t start = i ? kw_end(space->used[i - 1]) : 0;
        uintptr_t end = i < space->count ? space->used[i].start : UINTPTR_MAX;
        struct kw_range gap = kw_between(kw_max(start, bounds.start), kw_min(end, kw_end(bounds)));
        if (gap.size >= size)
            found = highest ? kw_end(gap) - size : gap.start;
    }
    return found;
}

bool kw_space_is_used(const struct kw_domain *domain, struct kw_range pages)
{
    return !find(space_of(domain), pages, 1, false);
}

bool kw_space_may_change(const struct kw_domain *domain, struct kw_range pages, int protection)
{
    const struct space *space = space_of(domain);
    for (size_t i = 0; i < space->frozen_count; i++) {
        if (kw_overlaps(space->frozen[i], pages))
            return false;
    }
    bool is_gap = false;
    for (size_t i = 1; i <= KW_ONCE(kw_strands_made) && i < KW_MAX_STRANDS; i++) {
        struct kw_range gap = kw_gap_below(KW_ONCE(kw_strands[i].thread_pointer));
        if (!kw_overlaps((struct kw_range){gap.start, gap.size + KW_TCB_SIZE}, pages) ||
            !kw_end(gap))
            continue;
        if (is_gap || protection != PROT_NONE || gap.start != pages.start || gap.size != pages.size)
            return false;
        is_gap = true;
    }
    return true;
}

struct kw_range kw_space_freeze(const struct kw_domain *domain, bool is_all)
{
    struct space *space = space_of(domain);
    size_t count = 0;
    for (enum kw_area area = 0; area < KW_AREA_RING; area++) {
        struct kw_range bounds = kw_area(domain, area);
        for (size_t i = 0; i < space->count && (is_all || area == KW_AREA_FILES); i++) {
            struct kw_range part = kw_between(kw_max(space->used[i].start, bounds.start),
                                              kw_min(kw_end(space->used[i]), kw_end(bounds)));
            if (part.size && count == KW_MAX_FROZEN)
                return (struct kw_range){0};
            if (part.size)
                space->frozen[count++] = part;
        }
    }
    space->frozen_count = count;
    space->frozen_break = space->break_end;
    return kw_space_frozen(domain);
}

struct kw_range kw_space_frozen(const struct kw_domain *domain)
{
    const struct space *space = space_of(domain);
    return (struct kw_range){(uintptr_t)space->frozen,
                             space->frozen_count * sizeof(*space->frozen)};
}

struct kw_range kw_space_unfrozen(const struct kw_domain *domain)
{
    struct space *space = space_of(domain);
    space->break_end = space->frozen_break;
    for (size_t i = 0; i < space->count; i++) {
        struct kw_range rest = space->used[i];
        for (size_t k = 0; k < space->frozen_count && rest.size; k++) {
            struct kw_range frozen = space->frozen[k];
            if (kw_contains(frozen, rest.start))
                rest = kw_between(kw_end(frozen), kw_end(rest));
            else if (kw_contains(rest, frozen.start))
                rest.size = frozen.start - rest.start;
        }
        if (!rest.size)
            continue;
        struct kw_range area =
            kw_area(domain, kw_area_of(domain, (struct kw_range){rest.start, 1}));
        return kw_between(rest.start, kw_min(kw_end(rest), kw_end(area)));
    }
    return (struct kw_range){0};
}

static long key(const struct kw_domain *domain, struct kw_range pages, int protection)
{
    kw_syscall(SYS_madvise, pages.start, pages.size, MADV_DONTDUMP);
    return kw_key_pages(pages, protection, domain->pkey);
}

/* Makes sure that the pages have the domain's key, by keying more from the nearer end. */
static long cover(const struct kw_domain *domain, enum kw_area area, struct kw_range pages)
{
    struct kw_range *rest = &space_of(domain)->unkeyed[area];
    if (!kw_overlaps(*rest, pages))
        return 0;
    size_t from_below = kw_end(pages) - rest->start;
    size_t from_above = kw_end(*rest) - pages.start;
    size_t size = kw_min((kw_min(from_below, from_above) + GROWTH - 1) & -GROWTH, rest->size);
    struct kw_range more = {from_below <= from_above ? rest->start : kw_end(*rest) - size, size};
    long result = kw_map_at(more, PROT_NONE);
    if (kw_failed(result))
        return result;
    result = key(domain, more, PROT_NONE);
    if (kw_failed(result))
        kw_unmap(more);
    else
        *rest = (struct kw_range){more.start == rest->start ? kw_end(more) : rest->start,
                                  rest->size - size};
    return result;
}

static long open_pages(const struct kw_domain *domain, enum kw_area area, struct kw_range pages,
                       int protection)
{
    long result = cover(domain, area, pages);
    if (!kw_failed(result) && !mark(space_of(domain), pages, true))
        return -ENOMEM;
    if (!kw_failed(result) && protection != PROT_NONE)
        result = kw_mprotect(pages, protection);
    if (kw_failed(result))
        mark(space_of(domain), pages, false);
    return kw_failed(result) ? -ENOMEM : (long)pages.start;
}

/* After mlockall the kernel discards nothing, and the next user relies on zeros. */
static void wipe(struct kw_range pages)
{
    if (kw_syscall(SYS_madvise, pages.start, pages.size, MADV_DONTNEED) == -EINVAL &&
        !kw_failed(kw_mprotect(pages, READ_WRITE)))
        memset((void *)pages.start, 0, pages.size);
    kw_mprotect(pages, PROT_NONE);
}

long kw_space_release(const struct kw_domain *domain, struct kw_range pages)
{
    enum kw_area area = kw_area_of(domain, pages);
    if (area == KW_AREAS || pages.start % KW_PAGE || !pages.size)
        return -EINVAL;
    if (!mark(space_of(domain), pages, false))
        return -ENOMEM;
    if (area != KW_AREA_FILES) {
        wipe(pages);
        return 0;
    }
    return kw_unmap(pages);
}

static long map_among_files(const struct kw_domain *domain, struct kw_range pages,
                            const struct kw_runtime_map_request *request)
{
    int kind = request->flags & (MAP_TYPE | MAP_ANONYMOUS | MAP_NORESERVE);
    uint64_t offset = request->first_page * KW_PAGE;
    if (!mark(space_of(domain), pages, true))
        return -ENOMEM;
    long result = kw_syscall(SYS_mmap, pages.start, pages.size, PROT_NONE, kind | MAP_FIXED,
                             request->file, offset);
    if (!kw_failed(result))
        result = key(domain, pages, request->protection & READ_WRITE);
    if (kw_failed(result) && !(request->flags & MAP_FIXED))
        kw_space_release(domain, pages);
    return kw_failed(result) ? result : (long)pages.start;
}

long kw_space_map(const struct kw_domain *domain, const struct kw_runtime_map_request *request)
{
    struct space *space = space_of(domain);
    struct kw_range pages = {request->address, kw_page_up(request->size)};
    bool is_fixed = request->flags & MAP_FIXED;
    enum kw_area area = is_fixed ? kw_area_of(domain, pages) : request->area;
    bool is_plain =
        (request->flags & (MAP_TYPE | MAP_ANONYMOUS)) == (MAP_PRIVATE | MAP_ANONYMOUS) &&
        !(request->protection & PROT_EXEC);
    if (area >= KW_AREAS || !pages.size || (area != KW_AREA_FILES && !is_plain) ||
        (is_fixed && pages.start % KW_PAGE))
        return -EINVAL;

    struct kw_range bounds = kw_area(domain, area);
    if (!is_fixed) {
        struct kw_range ahead = kw_between(kw_max(space->ring_next, bounds.start), kw_end(bounds));
        pages.start = area == KW_AREA_RING ? find(space, ahead, pages.size, false) : 0;
        if (!pages.start)
            pages.start = find(space, bounds, pages.size, area == KW_AREA_HEAP);
        if (!pages.start)
            return -ENOMEM;
    }
    if (!kw_space_may_change(domain, pages, PROT_READ))
        return -EPERM;
    if (area == KW_AREA_FILES)
        return map_among_files(domain, pages, request);
    if (area == KW_AREA_RING)
        space->ring_next = kw_end(pages) + KW_PAGE;
    if (is_fixed)
        wipe(pages);
    return open_pages(domain, area, pages, request->protection & READ_WRITE);
}

long kw_serve_runtime_break(const struct kw_runtime_break_request *request)
{
    const struct kw_domain *domain = &kw_fixed.domains[request->domain];
    struct space *space = space_of(domain);
    if (request->address - domain->heap.start > domain->heap.size)
        return (long)space->break_end;
    struct kw_range more = kw_between(kw_page_up(space->break_end), kw_page_up(request->address));
    struct kw_range less = kw_between(kw_page_up(request->address), kw_page_up(space->break_end));
    if (more.size &&
        (!find(space, more, more.size, false) || !kw_space_may_change(domain, more, PROT_READ) ||
         kw_failed(open_pages(domain, KW_AREA_HEAP, more, READ_WRITE))))
        return (long)space->break_end;
    if (less.size && !kw_space_may_change(domain, less, PROT_READ))
        return (long)space->break_end;
    if (less.size)
        kw_space_release(domain, less);
    return (long)(space->break_end = request->address);
}

long kw_space_reserve_after(const struct kw_domain *domain, struct kw_range span, size_t size)
{
    struct kw_range files = kw_area(domain, KW_AREA_FILES);
    struct kw_range bounds = kw_between(kw_page_up(kw_end(span)), kw_end(files));
    struct kw_range pages = {find(space_of(domain), bounds, size, false), size};
    if (!pages.start || kw_area_of(domain, pages) != KW_AREA_FILES ||
        !mark(space_of(domain), pages, true))
        return -ENOMEM;
    return kw_map_at(pages, PROT_NONE);
}

void kw_space_map_ahead(const struct kw_domain *domain, size_t room)
{
    kw_is_filtered = true;
    for (enum kw_area area = 0; area < KW_AREAS; area++) {
        struct kw_range whole = kw_area(domain, area);
        size_t size = kw_min(room / KW_AREAS, whole.size);
        /* Each piece is keyed from the end that it touches. */
        size_t low = area == KW_AREA_HEAP ? kw_page_up(kw_min(size, whole.size / 2)) : size;
        if (area != KW_AREA_FILES && area != (kw_is_blind(domain) ? KW_AREA_RING : KW_AREA_TRAYS))
            cover(domain, area, (struct kw_range){whole.start, low});
        if (area == KW_AREA_HEAP)
            cover(domain, area, (struct kw_range){kw_end(whole) - low, low});
    }
}

long kw_serve_unkey_loan(const struct kw_unkey_loan_request *request)
{
    struct kw_range pages = {request->address, request->size};
    if (kw_pku_key_programs(pages, 0) || pages.size <= KW_PAGE)
        return 0;
    /* The program has unmapped a part. */
    for (uintptr_t page = pages.start; page < kw_end(pages); page += KW_PAGE)
        kw_pku_key_programs((struct kw_range){page, KW_PAGE}, 0);
    return 0;
}
