/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The first block to come back to a span is its anchor, and the last to go out again. It starts the
 * list of its siblings, and links the span to the others of its class that have a free block.
 *
 * The value of a span's first unit holds the anchor's place, and how many blocks are out.
 */
#include "sdk/monitor/memory/spans.h"

#include "sdk/monitor/memory/runs.h"

#define COUNT_BITS 11
#define COUNT_MASK ((1U << COUNT_BITS) - 1)
/* Seven units can be cut into blocks of any class with nothing left over. */
#define MAX_LENGTH 7
_Static_assert(KW_UNIT / sizeof(struct kw_block) <= COUNT_MASK &&
                   MAX_LENGTH * KW_UNIT / sizeof(struct kw_block) <
                       1U << (KW_UNIT_BITS - COUNT_BITS),
               "a span's value");

#define QUARTERS(size) (size) * 5 / 4, (size)*6 / 4, (size)*7 / 4, (size)*2
/* clang-format off */
const uint32_t kw_class_sizes[KW_SIZE_CLASSES] = {
    16, 32, 48, 64, QUARTERS(64), QUARTERS(128), QUARTERS(256), QUARTERS(512), QUARTERS(1024),
    QUARTERS(2048), QUARTERS(4096), QUARTERS(8192), QUARTERS(16384), QUARTERS(32768),
};
/* clang-format on */

/* A place counts 16 bytes at a time from the start of the span, from 1. Place 0 is no block. */
static struct kw_block *block_at(const struct kw_domain *domain, uint32_t span, uint32_t place)
{
    return place ? (struct kw_block *)kw_unit_address(domain, span) + (place - 1) : NULL;
}

static uint32_t place_of(const struct kw_domain *domain, uint32_t span,
                         const struct kw_block *block)
{
    return (uint32_t)(block - block_at(domain, span, 1)) + 1;
}

static struct kw_block *anchor_of(const struct kw_domain *domain, uint32_t span)
{
    return block_at(domain, span, kw_map_of(domain)[span].value >> COUNT_BITS);
}

static void list(const struct kw_domain *domain, size_t class, uint32_t span,
                 struct kw_block *anchor)
{
    uint32_t *first = &kw_books_of(domain)->spans[class];
    anchor->next = NULL;
    anchor->next_span = *first;
    if (*first)
        anchor_of(domain, *first - 1)->previous_span = span + 1;
    *first = span + 1;
    kw_map_of(domain)[span].value |= place_of(domain, span, anchor) << COUNT_BITS;
}

static void unlist(const struct kw_domain *domain, size_t class, uint32_t span)
{
    const struct kw_block *anchor = anchor_of(domain, span);
    if (anchor->previous_span)
        anchor_of(domain, anchor->previous_span - 1)->next_span = anchor->next_span;
    else
        kw_books_of(domain)->spans[class] = anchor->next_span;
    if (anchor->next_span)
        anchor_of(domain, anchor->next_span - 1)->previous_span = anchor->previous_span;
    kw_map_of(domain)[span].value &= COUNT_MASK;
}

struct kw_block *kw_span_reuse(const struct kw_domain *domain, size_t class)
{
    if (!kw_books_of(domain)->spans[class])
        return NULL;
    uint32_t span = kw_books_of(domain)->spans[class] - 1;
    struct kw_block *anchor = anchor_of(domain, span);
    struct kw_block *block = block_at(domain, span, anchor->sibling);
    if (block)
        anchor->sibling = block->sibling;
    else
        unlist(domain, class, span);
    kw_map_of(domain)[span].value++;
    return block ? block : anchor;
}

struct kw_block *kw_span_cut(const struct kw_domain *domain, size_t class)
{
    struct kw_range *uncut = &kw_books_of(domain)->uncut[class];
    if (uncut->size < kw_class_sizes[class])
        return NULL;
    struct kw_block *block = (struct kw_block *)uncut->start;
    *uncut = kw_between(uncut->start + kw_class_sizes[class], kw_end(*uncut));
    kw_map_of(domain)[kw_span_of(domain, kw_unit_of(domain, block))].value++;
    return block;
}

/* The shortest of which at most a 32nd is left over. */
static uint32_t length_for(size_t size)
{
    uint32_t length = kw_units_for(size);
    while (length < MAX_LENGTH && length * KW_UNIT % size > length * KW_UNIT / 32)
        length++;
    return length;
}

struct kw_block *kw_span_add(const struct kw_domain *domain, size_t class)
{
    bool clean;
    struct kw_run run = kw_run_take(domain, length_for(kw_class_sizes[class]), &clean);
    if (!run.length)
        run = kw_run_take(domain, kw_units_for(kw_class_sizes[class]), &clean);
    for (uint32_t i = 0; i < run.length; i++)
        kw_map_of(domain)[run.first + i] =
            (struct kw_unit){(class + 1) | (i ? KW_TAG_FOLLOWS : 0), i};
    kw_books_of(domain)->uncut[class] =
        (struct kw_range){(uintptr_t)kw_unit_address(domain, run.first), run.length * KW_UNIT};
    return kw_span_cut(domain, class);
}

static void dissolve(const struct kw_domain *domain, size_t class, uint32_t span)
{
    struct kw_heap *heap = &domain->control->heap;
    struct kw_block *block = anchor_of(domain, span);
    unlist(domain, class, span);
    /* All free runs of a strict domain are zero, and only these bytes have not been wiped. */
    for (struct kw_block *next; kw_is_strict(domain) && block; block = next) {
        next = block_at(domain, span, block->sibling);
        *block = (struct kw_block){0};
    }
    struct kw_run run = {span, 1};
    while (span + run.length < heap->top && (heap->map[span + run.length].tag & KW_TAG_FOLLOWS))
        heap->map[span + run.length++].tag = 0;
    struct kw_range *uncut = &heap->books.uncut[class];
    if (uncut->size && kw_unit_of(domain, (void *)uncut->start) - span < run.length)
        *uncut = (struct kw_range){0};
    kw_run_give(domain, run);
}

void kw_span_give(const struct kw_domain *domain, size_t class, struct kw_block *block)
{
    uint32_t span = kw_span_of(domain, kw_unit_of(domain, block));
    struct kw_block *anchor = anchor_of(domain, span);
    if (anchor) {
        block->sibling = anchor->sibling;
        anchor->sibling = place_of(domain, span, block);
    } else {
        list(domain, class, span, block);
    }
    if ((--kw_map_of(domain)[span].value & COUNT_MASK) == 0)
        dissolve(domain, class, span);
}

bool kw_span_holds(const struct kw_domain *domain, const struct kw_block *block)
{
    uint32_t span = kw_span_of(domain, kw_unit_of(domain, block));
    const struct kw_block *other = anchor_of(domain, span);
    while (other && other != block)
        other = block_at(domain, span, other->sibling);
    return other;
}
