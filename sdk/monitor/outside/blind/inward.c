/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/blind/inward.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/inside/callbacks.h"
#include "sdk/monitor/outside/blind/things.h"
#include "sdk/monitor/outside/blind/trays.h"
#include "sdk/monitor/outside/confined/descriptors.h"
#include "sdk/monitor/outside/confined/instance.h"
#include "sdk/monitor/outside/confined/paths.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/streams.h"

#define LARGEST_COPIED_AT_ONCE (256UL << 10)
#define LONGEST_LIST 256

static struct kw_piece *add_piece(const struct kw_spot *spot, const struct kw_rule *rule,
                                  struct kw_piece *holder, struct kw_range original)
{
    struct kw_passage *passage = spot->passage;
    if (passage->piece_count == KW_MAX_PIECES)
        kw_refuse_at(spot, rule, "was lent over 24 buffers and structs");
    struct kw_piece *piece = &passage->pieces[passage->piece_count++];
    *piece = (struct kw_piece){rule, spot->argument, holder, original, .upto = original.size};
    return piece;
}

static void keep_before(const struct kw_spot *spot, struct kw_piece *piece)
{
    piece->before = kw_spare_take(spot, piece->rule, piece->original.size);
    kw_copy_bytes(piece->before, (const void *)piece->original.start, piece->original.size);
}

/* Each has a copy of its own, so the library would not see the one change with the other. */
static void check_overlap(const struct kw_spot *spot, const struct kw_rule *rule,
                          struct kw_range bytes)
{
    kw_each_piece (other, spot->passage) {
        if ((rule->kind == KW_RULE_OUT || other->rule->kind == KW_RULE_OUT) && bytes.size &&
            other->original.size && kw_overlaps(other->original, bytes) &&
            !(kw_detail_in(spot->passage, other->rule)->flags & KW_DETAIL_STRUCT))
            kw_refuse_at(spot, rule, "was given buffers that overlap");
    }
}

static uintptr_t buffer_in(const struct kw_spot *spot, const struct kw_rule *rule,
                           struct kw_piece *holder, struct kw_range bytes)
{
    const struct kw_detail *detail = kw_detail_in(spot->passage, rule);
    bool is_cursor = detail->flags & KW_DETAIL_CURSOR;
    if (!bytes.start) {
        if (is_cursor)
            add_piece(spot, rule, holder, bytes);
        return 0;
    }
    check_overlap(spot, rule, bytes);
    struct kw_piece *piece = add_piece(spot, rule, holder, bytes);
    size_t from = piece->from = kw_min(kw_amount(&spot->values, detail->from), bytes.size);
    bool is_written = rule->kind == KW_RULE_OUT;
    if (!is_written && (is_cursor || detail->from) && bytes.size - from > LARGEST_COPIED_AT_ONCE)
        return piece->inside =
                   kw_tray_owed(spot, rule,
                                (struct kw_range){bytes.start + from, bytes.size - from}) -
                   from;
    piece->inside = kw_tray(spot, rule, bytes.size);
    if (is_written && (is_cursor || detail->upto || (detail->flags & KW_DETAIL_BLANK)))
        return piece->inside;
    kw_copy_bytes((char *)piece->inside + from, (const char *)bytes.start + from,
                  bytes.size - from);
    if (is_written)
        keep_before(spot, piece);
    return piece->inside;
}

static uintptr_t block_inside(const struct kw_spot *spot, const struct kw_rule *rule, size_t size)
{
    uintptr_t block = kw_runtime_resize(spot->values.domain, 0, kw_max(size, 1));
    if (!block)
        kw_refuse_at(spot, rule, "has no room for a copy; raise max-size");
    return block;
}

static void take_twin(const struct kw_spot *spot, struct kw_piece *piece)
{
    const struct kw_domain *domain = spot->values.domain;
    const struct kw_rule *rule = piece->rule;
    struct kw_thing *twin = kw_detail_in(spot->passage, rule)->flags & KW_DETAIL_ANEW
                                ? NULL
                                : kw_twin_held_by(domain, rule, piece->original.start);
    if (twin && kw_thing_is_dead(twin))
        kw_escape(&spot->passage->crossing);
    if (!twin) {
        kw_things_sweep((struct kw_range){0});
        uintptr_t block = block_inside(spot, rule, rule->constant);
        memset((void *)block, 0, rule->constant);
        twin = kw_thing_make(domain, block);
        piece->is_new = true;
    }
    __atomic_add_fetch(&twin->users, 1, __ATOMIC_ACQUIRE);
    twin->rule = rule;
    kw_twin_place(twin, piece->original.start);
    piece->twin = twin;
    piece->inside = twin->inside;
}

static size_t count_of(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t first)
{
    const struct kw_detail *detail = kw_detail_in(spot->passage, rule);
    struct kw_values element = spot->values;
    size_t count = detail->count ? kw_amount(&spot->values, detail->count) : 1;
    for (element.fields = first; (detail->flags & KW_DETAIL_LIST) && count <= LONGEST_LIST &&
                                 !kw_evaluate(&element, detail->last);
         count++)
        element.fields += rule->constant;
    if (count > LONGEST_LIST)
        kw_refuse_at(spot, rule, "was lent over 256 structs in a row");
    return count;
}

static uintptr_t handle_in(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t value)
{
    struct kw_passage *passage = spot->passage;
    struct kw_thing *handle = kw_thing_at(spot->values.domain, value);
    if (!handle || handle->rule)
        kw_refuse_at(spot, rule, "was given a handle that it didn't make, or that has ended");
    if (kw_thing_is_dead(handle))
        kw_escape(&passage->crossing);
    if (rule == spot->argument && rule->place == 0)
        passage->subject = handle;
    size_t filled = kw_amount(&spot->values, kw_detail_in(passage, rule)->size);
    for (const struct kw_tag *tag = handle->tags; filled && tag; tag = tag->next)
        kw_copy_bytes((void *)tag->room.start, tag->block, kw_min(filled, tag->room.size));
    return handle->inside;
}

static uintptr_t callback_in(const struct kw_spot *spot, const struct kw_rule *rule,
                             uintptr_t function)
{
    struct kw_passage *passage = spot->passage;
    if (kw_is_marker(function))
        return function;
    uintptr_t stub = kw_callback_for(spot->values.domain, function, rule);
    if (passage->subject)
        kw_tag_of(passage->subject, stub);
    else
        kw_few_add(spot, rule, &passage->callbacks, stub);
    return stub;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as structs nest, which is at most KW_MAX_NESTING. */
static uintptr_t handed_in(const struct kw_spot *spot, const struct kw_rule *rule,
                           struct kw_piece *holder, uintptr_t value);

static void fields_in(const struct kw_spot *outer, const struct kw_rule *rule,
                      struct kw_piece *piece, uintptr_t original, uintptr_t inside)
{
    struct kw_spot spot = *outer;
    spot.values.fields = original;
    kw_each_rule (field, spot.values.domain, rule->nested) {
        const struct kw_detail *detail = kw_detail_in(spot.passage, field);
        void *to = (void *)(inside + field->place);
        const void *from = (const void *)(original + field->place);
        bool is_librarys = field->kind == KW_RULE_HELD || (piece && field->kind == KW_RULE_STRING);
        if (is_librarys || (detail->when && !kw_applies(&spot.values, field)))
            continue;
        bool is_blank = (detail->flags & KW_DETAIL_BLANK) &&
                        (field->kind == KW_RULE_NUMBER || field->kind == KW_RULE_OWN);
        if (is_blank)
            memset(to, 0, field->kind == KW_RULE_NUMBER ? field->constant : sizeof(void *));
        else if (field->kind == KW_RULE_NUMBER)
            memcpy(to, from, field->constant);
        else
            *(kw_loose_word *)to = handed_in(&spot, field, piece, *(const kw_loose_word *)from);
    }
}

static uintptr_t struct_in(const struct kw_spot *spot, const struct kw_rule *rule,
                           struct kw_piece *holder, uintptr_t original)
{
    uint32_t flags = kw_detail_in(spot->passage, rule)->flags;
    size_t size = rule->constant;
    size_t count = rule->kind == KW_RULE_IN ? count_of(spot, rule, original) : 1;
    struct kw_piece *piece =
        add_piece(spot, rule, holder, (struct kw_range){original, count * size});
    const void *source =
        rule->source ? (const void *)spot->values.arguments[rule->source - 1] : NULL;
    if (source)
        memmove((void *)original, source, size);
    if (flags & KW_DETAIL_LASTS)
        take_twin(spot, piece);
    else
        piece->inside =
            (uintptr_t)memset((void *)kw_tray(spot, rule, count * size), 0, count * size);
    if (rule->kind == KW_RULE_OUT)
        keep_before(spot, piece);
    for (size_t i = 0; i < count && !(flags & (KW_DETAIL_BLANK | KW_DETAIL_ANEW)); i++)
        fields_in(spot, rule, piece->before ? piece : NULL, original + i * size,
                  piece->inside + i * size);
    return piece->inside;
}

static uintptr_t handed_in(const struct kw_spot *spot, const struct kw_rule *rule,
                           struct kw_piece *holder, uintptr_t value)
{
    struct kw_passage *passage = spot->passage;
    const struct kw_domain *domain = spot->values.domain;
    const struct kw_detail *detail = kw_detail_in(passage, rule);
    size_t size = rule->kind == KW_RULE_HANDLE ? 0 : kw_amount(&spot->values, detail->size);
    passage->has_effects |= rule->kind >= KW_RULE_STREAM && rule->kind <= KW_RULE_PATH;
    if (rule->kind == KW_RULE_CONTEXT && passage->subject)
        passage->subject->contexts[rule->constant] = value;
    if (!value && rule->kind != KW_RULE_DESCRIPTOR)
        return detail->flags & KW_DETAIL_CURSOR
                   ? buffer_in(spot, rule, holder, (struct kw_range){0, size})
                   : 0;
    switch (rule->kind) {
    case KW_RULE_NUMBER:
        return kw_narrowed(passage, rule, value);
    case KW_RULE_RAW:
        return value;
    case KW_RULE_NULL:
        kw_refuse_at(spot, rule, "was given what its profile can't lend");
    case KW_RULE_HANDLE:
        return handle_in(spot, rule, value);
    case KW_RULE_CONTEXT:
        return KW_CONTEXT_TOKEN;
    case KW_RULE_CALLBACK:
        return callback_in(spot, rule, value);
    case KW_RULE_DESCRIPTOR:
        kw_lend_descriptor(domain, (int)value);
        return (uint32_t)value;
    case KW_RULE_STREAM:
        kw_lend_stream(domain, value);
        return value;
    case KW_RULE_PATH:
        kw_keep_path(domain, (const char *)value, detail->flags);
        return buffer_in(spot, rule, holder,
                         (struct kw_range){value, strlen((const char *)value) + 1});
    case KW_RULE_STRING:
        return buffer_in(spot, rule, holder,
                         (struct kw_range){value, strlen((const char *)value) + 1});
    case KW_RULE_IN:
    case KW_RULE_OUT:
        return detail->flags & KW_DETAIL_STRUCT
                   ? struct_in(spot, rule, holder, value)
                   : buffer_in(spot, rule, holder, (struct kw_range){value, size});
    case KW_RULE_CLEARS:
        return add_piece(spot, rule, holder, (struct kw_range){value, size})->inside =
                   kw_tray(spot, rule, size);
    case KW_RULE_OWN:
        kw_few_add(spot, rule, &passage->replaced, value);
        return (uintptr_t)memcpy((void *)block_inside(spot, rule, size), (const void *)value, size);
    default:
        return 0;
    }
}
/* NOLINTEND(misc-no-recursion) */

void kw_hand_in(struct kw_passage *passage, const struct kw_call *programs,
                struct kw_call *librarys)
{
    const struct kw_domain *domain = passage->crossing.domain;
    struct kw_spot spot = {passage, {domain, passage->arguments, 0, 0}, NULL};
    kw_each_rule (rule, domain, passage->detour->rules) {
        spot.argument = rule;
        if (rule->place == KW_PLACE_RESULT || !kw_applies(&spot.values, rule))
            continue;
        if (rule->kind == KW_RULE_FLOAT) {
            librarys->vectors[rule->place][0] =
                kw_narrowed(passage, rule, programs->vectors[rule->place][0]);
            librarys->rax++;
        } else {
            *kw_place((struct kw_scope){.call = librarys}, rule->place) =
                handed_in(&spot, rule, NULL, passage->arguments[rule->place]);
        }
    }
}
