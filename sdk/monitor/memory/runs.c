/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/runs.h"

#include "sdk/monitor/memory/allowance.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/memory/wipe.h"

#define HUGE_PAGE (2UL << 20)
/* This much may always be dirty, and one unit for every so many that are in use. */
#define DIRTY_SHARE (128UL << 10)
#define USED_FOR_ONE_DIRTY 8
/*
 * A heap can earn a fixed amount, or a part of what is in use. For large blocks, and slowly for a
 * loop that keeps fetching more than that, it can earn up to the second limit.
 */
#define FIRST_LIMIT (8UL << 20)
#define USED_FOR_ONE_EARNED 2
#define SECOND_LIMIT (64UL << 20)
#define LARGE_BLOCKS 4
#define IN_VAIN_FOR_ONE_EARNED 16
/* How many runs to try of a bin in which some are too short, while the heap can still grow. */
#define PATIENCE 8

enum { NEXT, PREVIOUS };

/* Each length up to 8 has a bin, and then each quarter of a power of two. */
static unsigned bin_of(uint32_t length)
{
    unsigned shift = length < 8 ? 0 : kw_log2(length) - 2;
    return 4 * shift + (length >> shift);
}

static uint32_t *bins_of(const struct kw_domain *domain, unsigned kind)
{
    return kind == KW_TAG_DIRTY ? kw_books_of(domain)->dirty : kw_books_of(domain)->clean;
}

/* In the map if the run has entries to spare, so that a clean one needs no page. */
static struct kw_unit *links_of(const struct kw_domain *domain, uint32_t first)
{
    struct kw_unit *entry = &kw_map_of(domain)[first];
    return entry->value >= 4 ? entry + 1 : kw_unit_address(domain, first);
}

static uint32_t end_of(struct kw_run run)
{
    return run.first + run.length;
}

static struct kw_run between(uint32_t first, uint32_t end)
{
    return (struct kw_run){first, end > first ? end - first : 0};
}

/*
 * Splitting a huge page would make every crossing on mprotect visit each of its small ones. There
 * is none before the first boundary in the heap.
 */
static struct kw_run whole_pages(const struct kw_domain *domain, struct kw_run run)
{
    if (!kw_fixed.back_end.dear_pages)
        return run;
    uintptr_t huge = (domain->heap.start + HUGE_PAGE - 1) & -HUGE_PAGE;
    uintptr_t start = (uintptr_t)kw_unit_address(domain, run.first);
    uintptr_t end = (uintptr_t)kw_unit_address(domain, end_of(run));
    start = start < huge ? start : (start + HUGE_PAGE - 1) & -HUGE_PAGE;
    end = end < huge ? end : end & -HUGE_PAGE;
    return (struct kw_run){kw_unit_of(domain, (void *)start),
                           kw_units_for(kw_between(start, end).size)};
}

static void insert(const struct kw_domain *domain, struct kw_run run, unsigned kind)
{
    struct kw_unit *map = kw_map_of(domain);
    uint32_t *bin = &bins_of(domain, kind)[bin_of(run.length)];
    map[run.first] = map[end_of(run) - 1] = (struct kw_unit){kind, run.length};
    struct kw_unit *links = links_of(domain, run.first);
    links[NEXT] = (struct kw_unit){.value = *bin};
    links[PREVIOUS] = (struct kw_unit){0};
    if (*bin)
        links_of(domain, *bin - 1)[PREVIOUS].value = run.first + 1;
    *bin = run.first + 1;
    if (kind == KW_TAG_DIRTY)
        kw_books_of(domain)->returnable += whole_pages(domain, run).length;
}

static struct kw_run extract(const struct kw_domain *domain, uint32_t first)
{
    struct kw_unit *map = kw_map_of(domain);
    struct kw_unit *links = links_of(domain, first);
    struct kw_run run = {first, map[first].value};
    uint32_t next = links[NEXT].value;
    uint32_t previous = links[PREVIOUS].value;
    if (previous)
        links_of(domain, previous - 1)[NEXT].value = next;
    else
        bins_of(domain, map[first].tag)[bin_of(run.length)] = next;
    if (next)
        links_of(domain, next - 1)[PREVIOUS].value = previous;
    if (map[first].tag == KW_TAG_DIRTY)
        kw_books_of(domain)->returnable -= whole_pages(domain, run).length;
    links[NEXT] = links[PREVIOUS] = map[first] = map[end_of(run) - 1] = (struct kw_unit){0};
    return run;
}

static void merge(const struct kw_domain *domain, struct kw_run run, unsigned kind)
{
    struct kw_heap *heap = &domain->control->heap;
    if (!run.length)
        return;
    if (run.first && heap->map[run.first - 1].tag == kind) {
        run.first -= heap->map[run.first - 1].value;
        run.length += extract(domain, run.first).length;
    }
    if (end_of(run) < heap->top && heap->map[end_of(run)].tag == kind)
        run.length += extract(domain, end_of(run)).length;
    if (end_of(run) == heap->top && kind == KW_TAG_CLEAN)
        heap->top = run.first;
    else
        insert(domain, run, kind);
}

static void note_fetched(const struct kw_domain *domain, uint32_t length)
{
    struct kw_heap_books *books = kw_books_of(domain);
    size_t bytes = length * KW_UNIT;
    size_t limit = FIRST_LIMIT + books->fetched_in_vain / IN_VAIN_FOR_ONE_EARNED;
    limit = kw_min(kw_max(limit, LARGE_BLOCKS * bytes), SECOND_LIMIT);
    limit = kw_max(limit, books->used / USED_FOR_ONE_EARNED * KW_UNIT);
    size_t again = kw_min(bytes, books->allowance.shed);
    books->fetched_in_vain += again - kw_allowance_fetched(&books->allowance, bytes, limit);
}

static bool raise_top(const struct kw_domain *domain, uint32_t length)
{
    struct kw_heap *heap = &domain->control->heap;
    if (length > (domain->heap.size >> KW_UNIT_SHIFT) - heap->top ||
        !kw_domain_grow(domain, (uintptr_t)kw_unit_address(domain, heap->top + length)))
        return false;
    heap->top += length;
    note_fetched(domain, length);
    return true;
}

/* Takes at most "length" units from the start of a free run, and returns how many. */
static uint32_t cut(const struct kw_domain *domain, uint32_t first, uint32_t length)
{
    unsigned kind = kw_map_of(domain)[first].tag;
    struct kw_run found = extract(domain, first);
    length = (uint32_t)kw_min(length, found.length);
    struct kw_run rest = between(first + length, end_of(found));
    if (kind == KW_TAG_CLEAN) {
        note_fetched(domain, length);
        /* The rest of a huge page becomes resident with it. */
        uint32_t whole = (uint32_t)kw_min(whole_pages(domain, rest).first, end_of(found));
        merge(domain, between(rest.first, whole), KW_TAG_DIRTY);
        rest = between(whole, end_of(found));
    }
    merge(domain, rest, kind);
    return length;
}

/* Returns the first unit plus one, or 0. */
static uint32_t search(const struct kw_domain *domain, unsigned kind, uint32_t length,
                       size_t patience)
{
    const uint32_t *bins = bins_of(domain, kind);
    unsigned bin = bin_of(length);
    for (uint32_t at = bins[bin]; at && patience--; at = links_of(domain, at - 1)[NEXT].value) {
        if (kw_map_of(domain)[at - 1].value >= length)
            return at;
    }
    for (unsigned last = bin_of(domain->control->heap.top); ++bin <= last;) {
        if (bins[bin])
            return bins[bin];
    }
    return 0;
}

struct kw_run kw_run_take(const struct kw_domain *domain, uint32_t length, bool *clean)
{
    struct kw_heap *heap = &domain->control->heap;
    uint32_t first = heap->top;
    uint32_t found = search(domain, KW_TAG_DIRTY, length, PATIENCE);
    *clean = !found;
    if (!found)
        found = search(domain, KW_TAG_CLEAN, length, PATIENCE);
    if (!found && !raise_top(domain, length)) {
        found = search(domain, KW_TAG_CLEAN, length, SIZE_MAX);
        if (!found)
            return (struct kw_run){0};
    }
    if (found) {
        first = found - 1;
        cut(domain, first, length);
    }
    heap->books.used += length;
    return (struct kw_run){first, length};
}

bool kw_run_take_at(const struct kw_domain *domain, struct kw_run run)
{
    struct kw_heap *heap = &domain->control->heap;
    uint32_t end = (uint32_t)kw_min(end_of(run), heap->top);
    for (uint32_t at = run.first; at < end; at += heap->map[at].value) {
        if (heap->map[at].tag != KW_TAG_DIRTY && heap->map[at].tag != KW_TAG_CLEAN)
            return false;
    }
    if (end < end_of(run) && !raise_top(domain, end_of(run) - end))
        return false;
    for (uint32_t at = run.first; at < end;)
        at += cut(domain, at, end - at);
    heap->books.used += run.length;
    return true;
}

void kw_run_give(const struct kw_domain *domain, struct kw_run run)
{
    if (!run.length)
        return;
    kw_map_of(domain)[run.first].tag = 0;
    kw_books_of(domain)->used -= run.length;
    merge(domain, run, KW_TAG_DIRTY);
}

bool kw_runs_need_purge(const struct kw_domain *domain)
{
    const struct kw_heap_books *books = kw_books_of(domain);
    return books->returnable >
           kw_units_for(DIRTY_SHARE + books->allowance.earned) + books->used / USED_FOR_ONE_DIRTY;
}

static void purge(const struct kw_domain *domain, uint32_t first, bool thorough)
{
    struct kw_run run = {first, kw_map_of(domain)[first].value};
    struct kw_run pages = thorough ? run : whole_pages(domain, run);
    if (!pages.length)
        return;
    extract(domain, first);
    merge(domain, between(first, pages.first), KW_TAG_DIRTY);
    merge(domain, between(end_of(pages), end_of(run)), KW_TAG_DIRTY);
    kw_wipe_pages(
        (struct kw_range){(uintptr_t)kw_unit_address(domain, pages.first), pages.length * KW_UNIT});
    merge(domain, pages, KW_TAG_CLEAN);
}

void kw_runs_purge(const struct kw_domain *domain, bool thorough)
{
    struct kw_heap_books *books = kw_books_of(domain);
    books->allowance.earned = 0;
    kw_allowance_shed(&books->allowance, books->returnable * KW_UNIT);
    for (unsigned bin = bin_of(domain->control->heap.top); bin; bin--) {
        for (uint32_t at = books->dirty[bin], next; at; at = next) {
            next = links_of(domain, at - 1)[NEXT].value;
            purge(domain, at - 1, thorough);
        }
    }
}
