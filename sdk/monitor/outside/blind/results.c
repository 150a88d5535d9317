/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/blind/results.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/outside/blind/outward.h"
#include "sdk/monitor/outside/blind/things.h"
#include "sdk/monitor/outside/confined/runtime.h"

static kw_loose_word *word_at(char *fields, const struct kw_rule *field)
{
    return (kw_loose_word *)(fields + field->place);
}

static struct kw_spot spot_after(struct kw_passage *passage, const struct kw_rule *argument,
                                 const struct kw_piece *holder, uintptr_t result)
{
    return (struct kw_spot){
        passage,
        {passage->crossing.domain, passage->after, holder ? (uintptr_t)holder->staged : 0, result},
        argument};
}

static void stage_numbers(struct kw_passage *passage, struct kw_piece *piece)
{
    struct kw_spot spot = {
        passage,
        {passage->crossing.domain, passage->arguments, (uintptr_t)piece->before, 0},
        piece->argument};
    size_t size = piece->original.size;
    piece->raw = kw_spare_take(&spot, piece->rule, 3 * size);
    piece->staged = piece->raw + size;
    kw_copy_bytes(piece->raw, (const void *)piece->inside, size);
    kw_copy_bytes(piece->staged, piece->before, size);
    /* What "before(FIELD)" reads. A field that the call leaves out is the same before and after. */
    kw_copy_bytes(piece->staged + size, piece->before, size);
    bool is_anew =
        (kw_detail_in(passage, piece->rule)->flags & KW_DETAIL_ANEW) && !piece->rule->source;
    kw_each_rule (field, spot.values.domain, piece->rule->nested) {
        if (field->kind == KW_RULE_NUMBER && is_anew)
            memset(piece->staged + size + field->place, 0, field->constant);
        if (field->kind == KW_RULE_NUMBER &&
            !(kw_detail_in(passage, field)->flags & KW_DETAIL_FIXED) &&
            kw_applies(&spot.values, field))
            memcpy(piece->staged + field->place, piece->raw + field->place, field->constant);
    }
    if (piece->rule == piece->argument)
        passage->after[piece->rule->place] = (uintptr_t)piece->staged;
}

/* The library's block goes, since the program has its copy. */
static uintptr_t take_over(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t block)
{
    uintptr_t copy = block ? kw_show(spot, rule, block, KW_AS_GIFT) : 0;
    if (block)
        kw_runtime_resize(spot->values.domain, block, 0);
    return copy;
}

static uintptr_t zeroed_gift(const struct kw_spot *spot, const struct kw_rule *rule, size_t size)
{
    struct kw_few *gifts = &spot->passage->gifts;
    kw_few_add(spot, rule, gifts, 0);
    return gifts->items[gifts->count - 1] =
               (uintptr_t)memset(kw_allocate(spot, rule, size), 0, size);
}

/* Such a block lasts only as long as the twin, so a struct whose twin is over gets none. */
static void stage_new_blocks(const struct kw_spot *spot, struct kw_piece *piece)
{
    kw_each_rule (field, spot->values.domain, piece->rule->nested) {
        if (field->kind != KW_RULE_NEW || !kw_applies(&spot->values, field))
            continue;
        uintptr_t value = piece->twin && !piece->is_over ? *word_at(piece->raw, field) : 0;
        size_t size = value ? kw_bytes_inside(spot, field, value).size : 0;
        *word_at(piece->staged, field) = size ? zeroed_gift(spot, field, size) : 0;
    }
}

static void stage_pointers(struct kw_passage *passage, struct kw_piece *piece, uintptr_t result)
{
    struct kw_spot spot = spot_after(passage, piece->argument, piece, result);
    piece->is_over = true;
    kw_each_rule (field, spot.values.domain, piece->rule->nested) {
        if (field->kind == KW_RULE_NUMBER || !kw_applies(&spot.values, field))
            continue;
        uintptr_t value = *word_at(piece->raw, field);
        kw_loose_word *staged = word_at(piece->staged, field);
        piece->is_over &= field->kind != KW_RULE_HELD || !value;
        if (field->kind == KW_RULE_HELD)
            *staged = value ? (uintptr_t)piece->twin : 0;
        else if (field->kind == KW_RULE_STRING)
            *staged = kw_show(&spot, field, value, KW_FOR_GOOD);
        else if (field->kind == KW_RULE_OWN)
            *staged = take_over(&spot, field, value);
        else if (field->kind == KW_RULE_RAW)
            *staged = value;
    }
    stage_new_blocks(&spot, piece);
    if (piece->twin && piece->is_over)
        kw_runtime_resize(spot.values.domain, piece->inside, 0);
}

static void measure(struct kw_passage *passage, struct kw_piece *piece, uintptr_t result)
{
    const struct kw_rule *rule = piece->rule;
    const struct kw_detail *detail = kw_detail_in(passage, rule);
    struct kw_spot spot = spot_after(passage, piece->argument, piece->holder, result);
    size_t size = piece->original.size;
    if ((detail->flags & KW_DETAIL_CURSOR) && piece->holder) {
        piece->upto = *word_at(piece->holder->raw, rule) - piece->inside;
        if (piece->upto > (piece->inside ? size : 0) ||
            kw_evaluate(&spot.values, detail->size) != (int64_t)(size - piece->upto))
            kw_refuse_at(&spot, rule, "left a cursor and its size out of step");
        *word_at(piece->holder->staged, rule) = piece->original.start + piece->upto;
    } else if (detail->upto) {
        piece->upto = (size_t)kw_evaluate(&spot.values, detail->upto);
        if (piece->upto > size)
            kw_refuse_at(&spot, rule, "says that it went past the end of a buffer");
    }
}

static const struct kw_rule *result_rule(const struct kw_passage *passage,
                                         const struct kw_values *values)
{
    kw_each_rule (rule, values->domain, passage->detour->rules) {
        if (rule->place == KW_PLACE_RESULT && kw_applies(values, rule))
            return rule;
    }
    return NULL;
}

static uintptr_t checked_result(const struct kw_spot *spot, const struct kw_rule *rule,
                                uintptr_t value)
{
    struct kw_passage *passage = spot->passage;
    bool is_struct = kw_detail_in(passage, rule)->flags & KW_DETAIL_STRUCT;
    switch (rule->kind) {
    case KW_RULE_NUMBER:
        return kw_number_out(spot, rule, value);
    case KW_RULE_RAW:
    case KW_RULE_HANDLE:
        return value;
    case KW_RULE_STRING:
    case KW_RULE_IN:
        if (!value || !passage->subject || is_struct)
            return kw_show(spot, rule, value, KW_FOR_GOOD);
        return kw_show(spot, rule, value, KW_AS_GIFT);
    case KW_RULE_SAME:
        return value ? kw_lent_as(spot, rule, value) : 0;
    case KW_RULE_OWN:
        return take_over(spot, rule, value);
    case KW_RULE_NEW:
    case KW_RULE_ROOM: {
        if (!value || (rule->kind == KW_RULE_ROOM && !passage->subject))
            return 0;
        passage->room_inside = kw_bytes_inside(spot, rule, value);
        uintptr_t block = zeroed_gift(spot, rule, passage->room_inside.size);
        if (rule->kind == KW_RULE_NEW)
            kw_runtime_resize(spot->values.domain, value, 0);
        return block;
    }
    default:
        return 0;
    }
}

uintptr_t kw_check_results(struct kw_passage *passage, uintptr_t result)
{
    const struct kw_domain *domain = passage->crossing.domain;
    memcpy(passage->after, passage->arguments, sizeof(passage->after));
    kw_each_piece (piece, passage) {
        if (piece->before && (kw_detail_in(passage, piece->rule)->flags & KW_DETAIL_STRUCT))
            stage_numbers(passage, piece);
    }
    kw_each_piece (piece, passage) {
        if (!piece->staged) {
            measure(passage, piece, result);
            continue;
        }
        struct kw_spot spot = spot_after(passage, piece->argument, piece, result);
        stage_pointers(passage, piece, result);
        kw_each_rule (field, domain, piece->rule->nested)
            kw_expect(&spot, field);
    }
    struct kw_spot spot = spot_after(passage, NULL, NULL, result);
    kw_each_rule (rule, domain, passage->detour->rules) {
        spot.argument = rule;
        kw_expect(&spot, rule);
    }
    spot.argument = passage->result_rule = result_rule(passage, &spot.values);
    return spot.argument ? checked_result(&spot, spot.argument, result) : 0;
}

/* It may call back whatever the handle that made it could. */
static uintptr_t new_handle(const struct kw_passage *passage, uintptr_t inside)
{
    struct kw_thing *handle = kw_thing_make(passage->crossing.domain, inside);
    const struct kw_thing *maker = passage->subject;
    for (const struct kw_tag *tag = maker ? maker->tags : NULL; tag; tag = tag->next)
        kw_tag_of(handle, tag->key);
    for (size_t i = 0; i < passage->callbacks.count; i++)
        kw_tag_of(handle, passage->callbacks.items[i]);
    if (maker)
        memcpy(handle->contexts, maker->contexts, sizeof(handle->contexts));
    kw_each_rule (rule, handle->domain, passage->detour->rules) {
        if (rule->kind == KW_RULE_CONTEXT)
            handle->contexts[rule->constant] = passage->arguments[rule->place];
    }
    return (uintptr_t)handle;
}

/* A struct has few changes, and they are read again at once. */
static void merge_struct(const struct kw_piece *piece)
{
    volatile char *original = (char *)piece->original.start;
    size_t size = piece->original.size;
    for (size_t at = 0;
         (at += kw_same_bytes(piece->staged + at, piece->before + at, size - at)) < size;) {
        for (; at < size && piece->staged[at] != piece->before[at]; at++)
            original[at] = piece->staged[at];
    }
}

/* The twin owns them, so nothing that the library says can have the program's own block freed. */
static void keep_new_blocks(const struct kw_piece *piece)
{
    kw_each_rule (field, piece->twin->domain, piece->rule->nested) {
        uintptr_t block = field->kind == KW_RULE_NEW ? *word_at(piece->staged, field) : 0;
        if (!block || block == *word_at(piece->before, field))
            continue;
        struct kw_tag *tag = kw_tag_of(piece->twin, field->place);
        kw_libc.free(tag->block);
        tag->block = (void *)block;
    }
}

uintptr_t kw_commit(struct kw_passage *passage, uintptr_t result)
{
    kw_each_piece (piece, passage) {
        char *original = (char *)piece->original.start;
        if (piece->staged)
            merge_struct(piece);
        else if (piece->rule->kind == KW_RULE_CLEARS)
            memset(original, 0, piece->original.size);
        else if (piece->before)
            kw_merge_bytes(original + piece->from, (const char *)piece->inside + piece->from,
                           piece->before + piece->from, piece->original.size - piece->from);
        else if (piece->rule->kind == KW_RULE_OUT && piece->upto > piece->from)
            kw_copy_bytes(original + piece->from, (const char *)piece->inside + piece->from,
                          piece->upto - piece->from);
        if (piece->twin && piece->staged)
            keep_new_blocks(piece);
        if (piece->twin && piece->is_over)
            kw_thing_end(piece->twin);
        else if (piece->twin)
            __atomic_sub_fetch(&piece->twin->users, 1, __ATOMIC_RELEASE);
        piece->twin = NULL;
    }
    kw_few_free(&passage->replaced, 0);
    const struct kw_rule *rule = passage->result_rule;
    bool is_gift = passage->gifts.count && passage->gifts.items[passage->gifts.count - 1] == result;
    passage->gifts.count = 0;
    if (!rule || !result)
        return result;
    if (rule->kind == KW_RULE_HANDLE)
        return new_handle(passage, result);
    if (is_gift && rule->kind != KW_RULE_OWN && rule->kind != KW_RULE_NEW) {
        struct kw_tag *tag = kw_tag_of(passage->subject, (uintptr_t)rule);
        kw_libc.free(tag->block);
        tag->block = (void *)result;
        tag->room = rule->kind == KW_RULE_ROOM ? passage->room_inside : (struct kw_range){0};
    }
    return result;
}

bool kw_failure_of(const struct kw_passage *passage, uintptr_t *result)
{
    struct kw_values values = {passage->crossing.domain, passage->arguments, 0, 0};
    const struct kw_rule *rule = result_rule(passage, &values);
    const struct kw_detail *detail = rule ? kw_detail_in(passage, rule) : NULL;
    *result = 0;
    if (!rule)
        return false;
    if (rule->kind == KW_RULE_STRING && !(detail->flags & KW_DETAIL_NULLABLE))
        *result = (uintptr_t) "the library was stopped";
    if (rule->kind == KW_RULE_IN)
        return detail->flags & KW_DETAIL_NULLABLE;
    if (rule->kind != KW_RULE_NUMBER && rule->kind != KW_RULE_VOID && rule->kind != KW_RULE_RAW)
        return true;
    *result = (uintptr_t)kw_evaluate(&values, detail->failure);
    return detail->failure;
}

static void end_struct(const struct kw_values *outer, const struct kw_rule *rule, uintptr_t fields,
                       bool is_given_up)
{
    struct kw_values values = {outer->domain, outer->arguments, fields, 0};
    bool ends = is_given_up && (kw_detail_of(values.domain, rule)->flags & KW_DETAIL_ENDS);
    struct kw_thing *twin = ends ? kw_twin_held_by(values.domain, rule, fields) : NULL;
    if (twin)
        kw_thing_end(twin);
    kw_each_rule (field, values.domain, rule->nested) {
        bool frees = field->kind == KW_RULE_FREES && kw_applies(&values, field);
        kw_loose_word *place = word_at((char *)fields, field);
        if (frees)
            kw_libc.free((void *)*place);
        if (frees || (is_given_up && (field->kind == KW_RULE_HELD || field->kind == KW_RULE_NEW)))
            *place = 0;
    }
}

void kw_end_arguments(struct kw_passage *passage, bool has_failed)
{
    struct kw_values values = {passage->crossing.domain, passage->arguments, 0, 0};
    kw_each_rule (rule, values.domain, passage->detour->rules) {
        uint32_t flags = kw_detail_in(passage, rule)->flags;
        bool is_pointer = rule->place != KW_PLACE_RESULT && rule->kind != KW_RULE_FLOAT;
        uintptr_t value =
            is_pointer && rule->kind != KW_RULE_NUMBER ? passage->arguments[rule->place] : 0;
        if (!value || !kw_applies(&values, rule))
            continue;
        struct kw_thing *handle =
            rule->kind == KW_RULE_HANDLE ? kw_thing_at(values.domain, value) : NULL;
        if (rule->kind == KW_RULE_FREES)
            kw_libc.free((void *)value);
        else if (handle && !handle->rule && (flags & KW_DETAIL_ENDS))
            kw_thing_end(handle);
        else if (rule->kind == KW_RULE_OUT && (flags & KW_DETAIL_STRUCT))
            end_struct(&values, rule, value,
                       has_failed && (flags & (KW_DETAIL_ENDS | KW_DETAIL_ANEW)));
    }
}
