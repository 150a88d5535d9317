/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/copies.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/outside/confined/in_place.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/strays.h"
#include "sdk/monitor/outside/confined/twins.h"
#include "sdk/monitor/outside/confined/walk.h"

#define MARGIN_WORD 0xa7a7a7a7a7a7a7a7UL
/* Past these, writing in place costs less. So does a size that is overstated. */
#define LARGEST_CHECKED (16UL << 20)
#define LARGEST_UNCHECKED (64UL << 20)
/* No size or other number is as large as such an address. */
#define SURELY_A_POINTER (1UL << 32)

uintptr_t kw_between_margins(uintptr_t block, struct kw_range original)
{
    uintptr_t start = block + KW_MARGIN + (original.start - block - KW_MARGIN) % KW_COPY_PERIOD;
    kw_loose_word *below = (kw_loose_word *)(start - KW_MARGIN),
                  *above = (kw_loose_word *)(start + original.size);
    below[0] = below[1] = above[0] = above[1] = MARGIN_WORD;
    return start;
}

static _Noreturn void reject_stray(const struct kw_lending *lending, const struct kw_item *item)
{
    kw_reject(lending, item, "wrote outside a buffer",
              "if it may, give the profile's rule a larger size");
}

void kw_check_margins(const struct kw_lending *lending, const struct kw_item *item,
                      struct kw_range copy)
{
    const kw_loose_word *below = (const kw_loose_word *)(copy.start - KW_MARGIN),
                        *above = (const kw_loose_word *)kw_end(copy);
    if (below[0] != MARGIN_WORD || below[1] != MARGIN_WORD || above[0] != MARGIN_WORD ||
        above[1] != MARGIN_WORD)
        reject_stray(lending, item);
}

const struct kw_item *kw_copy_at(const struct kw_lending *lending, uintptr_t pointer)
{
    const struct kw_item *found = NULL;
    if (!lending->has_copies || !kw_contains(lending->crossing->domain->arena, pointer))
        return NULL;
    kw_each_item (item, lending) {
        if (pointer - item->start <= item->original.size && item->start != item->original.start)
            found = found && found->form != KW_FORM_READ ? found : item;
    }
    return found;
}

static void sift(struct kw_item **heap, size_t at, size_t count)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->original.start > heap[child]->original.start;
        if (heap[child]->original.start <= heap[at]->original.start)
            return;
        struct kw_item *larger = heap[child];
        heap[child] = heap[at];
        heap[at] = larger;
    }
}

static void sort_by_start(struct kw_item **items, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && items[sorted - 1]->original.start <= items[sorted]->original.start)
        sorted++;
    for (size_t at = sorted < count ? count / 2 : 0; at > 0; at--)
        sift(items, at - 1, count);
    for (size_t rest = sorted < count ? count : 0; rest > 1; rest--) {
        struct kw_item *largest = items[0];
        items[0] = items[rest - 1];
        items[rest - 1] = largest;
        sift(items, 0, rest - 1);
    }
}

static const struct kw_detail *detail_of(const struct kw_lending *lending,
                                         const struct kw_item *item)
{
    return kw_detail_of(lending->crossing->domain, item->rule);
}

static bool is_cursor(const struct kw_lending *lending, const struct kw_item *item)
{
    if (item->rule->measure == KW_MEASURE_DETAIL)
        return detail_of(lending, item)->flags & KW_DETAIL_CURSOR;
    return item->fields && item->rule->measure != KW_MEASURE_NONE;
}

/* Items whose originals overlap, in order. */
struct group {
    struct kw_item **items;
    size_t count;
    struct kw_range bytes;
    struct kw_item *buffer; /* The first. */
    struct kw_item *twin;
    bool is_checked;
    bool has_in_place;
};

static bool copy_group(struct kw_lending *lending, const struct group *group)
{
    struct kw_strand *strand = lending->crossing->strand;
    struct kw_item *first = group->buffer;
    struct kw_range bytes = group->bytes;
    struct kw_range block;
    if (group->has_in_place || kw_is_partly_lent(strand->domain, bytes) ||
        bytes.size > (group->is_checked ? LARGEST_CHECKED : LARGEST_UNCHECKED) ||
        (group->is_checked && bytes.size <= KW_SMALL))
        return false;
    const struct kw_detail *detail = detail_of(lending, first);
    bool is_told = !group->is_checked && group->count == 1;
    bool starts_blank = is_told && (detail->upto || is_cursor(lending, first));
    if (!starts_blank && !kw_is_there(bytes))
        return false;
    if (group->is_checked) {
        /* With its neighbours, a read beside the buffer gives what it would natively. */
        bytes = kw_between(kw_page_down(bytes.start), kw_page_up(kw_end(bytes)));
        block = kw_runtime_pages(strand->domain, KW_AREA_RING, bytes.size);
        if (!block.size)
            return false;
    } else {
        uintptr_t room =
            (uintptr_t)kw_pile_take(strand, KW_LIBRARYS, bytes.size + KW_COPY_OVERHEAD);
        block = (struct kw_range){kw_between_margins(room, bytes), bytes.size};
    }
    char *before = NULL;
    if (!starts_blank && !(is_told && (detail->flags & KW_DETAIL_WHOLE))) {
        before = kw_pile_take(strand, KW_PROGRAMS, bytes.size);
        kw_copy_bytes(before, (const void *)bytes.start, bytes.size);
    }
    if (!starts_blank)
        kw_copy_bytes((void *)block.start, before ? before : (const void *)bytes.start, bytes.size);
    first->block = block;
    first->block_before = is_told ? NULL : before;
    for (size_t i = 0; i < group->count; i++) {
        struct kw_item *item = group->items[i];
        item->start = block.start + (item->original.start - bytes.start);
        item->before = before ? before + (item->original.start - bytes.start) : NULL;
        item->is_checked = group->is_checked;
        kw_hand_over(item);
    }
    lending->has_copies = true;
    lending->is_watched |= group->is_checked || starts_blank;
    return true;
}

/* An argument with no rule may point into the buffer too. False if it can't be told from a number.
 */
static bool share_with_others(struct kw_call *call, const struct group *group, bool is_copied)
{
    for (size_t i = 0; group->is_checked && i < KW_CALL_REGISTERS; i++) {
        uintptr_t value = call->registers[i];
        bool is_member = false;
        for (size_t k = 0; k < group->count; k++)
            is_member |= group->items[k]->slot == &call->registers[i];
        if (is_member || !kw_contains(group->bytes, value))
            continue;
        if (value < SURELY_A_POINTER)
            return false;
        if (is_copied)
            call->registers[i] = group->buffer->start + (value - group->buffer->original.start);
    }
    return true;
}

static void lend_group(struct kw_lending *lending, struct kw_call *call, const struct group *group)
{
    if (group->twin && group->buffer && group->bytes.size <= LARGEST_CHECKED)
        kw_reject(lending, group->buffer, "was given a struct and a buffer that overlap",
                  "lend the struct in place");
    if (!group->buffer)
        return;
    if (!group->twin && share_with_others(call, group, false) && copy_group(lending, group)) {
        share_with_others(call, group, true);
        return;
    }
    for (size_t i = 0; i < group->count; i++) {
        if (group->items[i]->form != KW_FORM_BUFFER)
            continue;
        group->items[i]->form = KW_FORM_IN_PLACE;
        kw_lend_in_place(lending->crossing, group->items[i]->original);
    }
}

/* A buffer that is only read matters if it overlaps one that is written. */
static bool matters(const struct kw_lending *lending, const struct kw_item *item)
{
    if (item->form != KW_FORM_READ)
        return item->original.size;
    kw_each_item (other, lending) {
        if (other->form == KW_FORM_BUFFER && kw_overlaps(item->original, other->original))
            return kw_contains(other->original, item->original.start) ||
                   (item->original.size <= LARGEST_CHECKED && kw_is_there(item->original));
    }
    return false;
}

void kw_copies_make(struct kw_lending *lending, struct kw_call *call)
{
    struct kw_item **order =
        kw_pile_take(lending->crossing->strand, KW_PROGRAMS, lending->count * sizeof(void *));
    size_t count = 0;
    kw_each_item (item, lending) {
        item->original.size =
            kw_min(item->original.size, (uintptr_t)INT64_MAX - item->original.start);
        if (matters(lending, item))
            order[count++] = item;
        else if (item->form == KW_FORM_BUFFER)
            item->form = KW_FORM_IN_PLACE;
    }
    sort_by_start(order, count);
    for (size_t at = 0; at < count;) {
        struct group group = {order + at, .bytes = {order[at]->original.start, 0}};
        do {
            struct kw_item *item = order[at++];
            group.count++;
            group.bytes =
                kw_between(group.bytes.start, kw_max(kw_end(group.bytes), kw_end(item->original)));
            group.buffer = group.buffer || item->form != KW_FORM_BUFFER ? group.buffer : item;
            group.twin = item->twin ? item : group.twin;
            group.is_checked |= item->form == KW_FORM_BUFFER && item->is_checked;
            group.has_in_place |= item->form == KW_FORM_IN_PLACE;
        } while (at < count && order[at]->original.start < kw_end(group.bytes));
        lend_group(lending, call, &group);
    }
}

/* How far the library has advanced the program's pointer, which must leave no more room than there
 * is. */
static size_t passed_by(const struct kw_lending *lending, const struct kw_item *item)
{
    struct kw_values values = {lending->crossing->domain, lending->arguments, item->fields, 0};
    size_t passed =
        *(const kw_loose_word *)(item->fields + item->rule->place) - item->original.start;
    if (passed > item->original.size ||
        kw_size_of(&values, item->rule) > item->original.size - passed)
        kw_reject(lending, item, "moved a pointer out of its buffer",
                  "if it may, give the profile's rule the field that holds the size");
    return passed;
}

static void give_back(const struct kw_lending *lending, struct kw_item *item,
                      const uintptr_t *result)
{
    const struct kw_detail *detail = detail_of(lending, item);
    char *original = (char *)item->original.start;
    const char *copy = (const char *)item->start;
    size_t end = is_cursor(lending, item) ? passed_by(lending, item) : item->original.size;
    if (item->before) {
        if (!result && !item->is_checked)
            return;
        kw_merge_bytes(original, copy, item->before, item->original.size);
        if (!item->block.size || item->block_before)
            kw_copy_bytes(item->before, copy, item->original.size);
        return;
    }
    if (!result && !item->fields)
        return;
    if (detail->upto) {
        struct kw_values values = {lending->crossing->domain, lending->arguments, item->fields,
                                   result ? *result : 0};
        end = kw_amount(&values, detail->upto);
    }
    if (end > item->from && end <= item->original.size)
        kw_copy_bytes(original + item->from, copy + item->from, end - item->from);
}

/* The library may have stored a pointer into a copy. Data could hold any bytes, but hardly those.
 */
static void translate_words(const struct kw_lending *lending, struct kw_range bytes)
{
    struct kw_range words =
        kw_between((bytes.start + sizeof(uintptr_t) - 1) & -sizeof(uintptr_t), kw_end(bytes));
    if (bytes.size > KW_SMALL || !words.size || !kw_is_there(words))
        return;
    kw_each (uintptr_t, place, words) {
        const struct kw_item *copy = kw_copy_at(lending, *place);
        if (copy)
            *place = kw_original_at(copy, *place);
    }
}

void kw_copies_give_back(struct kw_lending *lending, const uintptr_t *result)
{
    kw_each_item (item, lending) {
        if (item->form == KW_FORM_BUFFER && !item->is_retired)
            give_back(lending, item, result);
        else if (item->form == KW_FORM_IN_PLACE && !item->is_retired && item->holder &&
                 is_cursor(lending, item) && item->original.size <= LARGEST_CHECKED)
            passed_by(lending, item);
    }
    kw_each_item (item, lending) {
        bool is_written = item->form == KW_FORM_BUFFER || item->form == KW_FORM_IN_PLACE;
        if (result && is_written && !item->is_retired && lending->has_copies &&
            item->rule->kind == KW_RULE_OUT && !is_cursor(lending, item))
            translate_words(lending, item->original);
    }
}

void kw_copies_load(struct kw_lending *lending)
{
    kw_each_item (item, lending) {
        if (!item->before || !item->is_checked || item->is_retired)
            continue;
        /* The library's other threads may be writing the rest. */
        const void *original = (const void *)item->original.start;
        if (kw_same_bytes(original, item->before, item->original.size) == item->original.size)
            continue;
        kw_merge_bytes((void *)item->start, original, item->before, item->original.size);
        kw_copy_bytes(item->before, original, item->original.size);
    }
}

/* All that the library might change has been brought into step, so any difference is a stray. */
static void check_block(const struct kw_lending *lending, const struct kw_item *first)
{
    size_t same =
        kw_same_bytes((const void *)first->block.start, first->block_before, first->block.size);
    if (same == first->block.size)
        return;
    const struct kw_item *item = kw_copy_at(lending, first->block.start + same);
    if (item && item->form == KW_FORM_READ)
        kw_reject(lending, item, "wrote a buffer that it may only read",
                  "if it may, make the profile's rule \"out\"");
    reject_stray(lending, first);
}

void kw_copies_end(struct kw_lending *lending)
{
    kw_each_item (item, lending) {
        if (item->block_before)
            check_block(lending, item);
        if (item->block.size && !item->is_checked)
            kw_check_margins(lending, item, item->block);
        if (item->form == KW_FORM_IN_PLACE)
            kw_note_ended(lending, item, item->original);
    }
    kw_each_item (item, lending) {
        if (!item->block.size || !item->is_checked)
            continue;
        kw_note_ended(lending, item, item->block);
        kw_runtime_free_pages(lending->crossing->domain, item->block);
    }
}
