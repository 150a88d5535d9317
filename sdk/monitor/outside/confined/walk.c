/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/walk.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/inside/callbacks.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/mirror.h"
#include "sdk/monitor/outside/confined/descriptors.h"
#include "sdk/monitor/outside/confined/in_place.h"
#include "sdk/monitor/outside/confined/methods.h"
#include "sdk/monitor/outside/confined/paths.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/streams.h"
#include "sdk/monitor/outside/confined/twins.h"

/* Where a rule applies. */
struct place {
    struct kw_values values;
    const struct kw_rule *argument;
    uintptr_t value;        /* As the program has it. */
    uintptr_t *slot;        /* The library's word for it, or NULL if that can't be changed. */
    struct kw_twin *holder; /* If the word lies in one. */
    bool may_copy;          /* The word is not the program's too. */
};

struct kw_item *kw_add_item(struct kw_lending *lending, struct kw_item item)
{
    if (lending->count == lending->room) {
        lending->room = kw_max(2 * lending->room, 8);
        void *items =
            kw_pile_take(lending->crossing->strand, KW_PROGRAMS, lending->room * sizeof(item));
        kw_copy_bytes(items, lending->items, lending->count * sizeof(item));
        lending->items = items;
    }
    lending->items[lending->count] = item;
    return &lending->items[lending->count++];
}

static struct kw_item item_at(const struct place *place, const struct kw_rule *rule,
                              enum kw_form form, size_t size)
{
    return (struct kw_item){
        .rule = rule,
        .argument = place->argument,
        .fields = place->values.fields,
        .holder = place->holder,
        .slot = place->may_copy ? place->slot : NULL,
        .original = {place->value, size},
        .start = place->value,
        .form = form,
        .is_checked = !(kw_detail_of(place->values.domain, rule)->flags & KW_DETAIL_UNCHECKED),
    };
}

/* What the rule lent here before the callback. */
static struct kw_item *earlier(const struct kw_lending *lending, const struct place *place,
                               const struct kw_rule *rule)
{
    kw_each_item (item, lending) {
        if (item->rule == rule && item->fields == place->values.fields && !item->is_retired)
            return item;
    }
    return NULL;
}

static void divert(const struct kw_lending *lending, const struct place *place,
                   const struct kw_rule *rule)
{
    struct kw_piles *piles = lending->crossing->strand->piles;
    struct kw_diversion *last =
        &piles->diversions[(uintptr_t)rule / sizeof(*rule) % KW_COUNT(piles->diversions)];
    uintptr_t function = place->slot ? *(kw_loose_word *)place->slot : 0;
    struct kw_diversion now = *last;
    if (now.rule != rule || now.function != function || now.generation != kw_generation)
        *last = now = (struct kw_diversion){
            rule, function, kw_diverted(place->values.domain, rule, function), kw_generation};
    if (now.diverted != function)
        kw_put(place->slot, place->holder, now.diverted);
}

static void lend_in_place(struct kw_lending *lending, const struct place *place,
                          const struct kw_rule *rule, size_t size)
{
    const struct kw_domain *domain = place->values.domain;
    const struct kw_detail *detail = kw_detail_of(domain, rule);
    struct kw_item item = item_at(place, rule, KW_FORM_IN_PLACE, size);
    struct kw_item *old = lending->is_resumed ? earlier(lending, place, rule) : NULL;
    kw_hand_over(&item);
    if (old && old->form == item.form && old->start == item.start && old->original.size >= size)
        return;
    if (old)
        old->is_retired = true;
    kw_add_item(lending, item);
    if (!(detail->flags & KW_DETAIL_KEPT)) {
        kw_lend_in_place(lending->crossing, item.original);
        return;
    }
    /* An owner that is the call's result is still 0. The call holds the loan until then. */
    uintptr_t owner = (uintptr_t)kw_evaluate(&place->values, detail->owner);
    kw_lend_kept(domain, item.original, detail->owner && !owner ? (uintptr_t)lending : owner,
                 rule->kind == KW_RULE_IN);
}

static void lend_buffer(struct kw_lending *lending, const struct place *place,
                        const struct kw_rule *rule, size_t size)
{
    const struct kw_detail *detail = kw_detail_of(place->values.domain, rule);
    struct kw_item *old = lending->is_resumed ? earlier(lending, place, rule) : NULL;
    if (old && old->form == KW_FORM_BUFFER && place->value >= old->original.start &&
        place->value + size == kw_end(old->original)) {
        size_t passed = place->value - old->original.start;
        old->from = passed + kw_amount(&place->values, detail->from);
        kw_put(place->slot, place->holder, old->start + passed);
    } else if (lending->is_resumed || !place->may_copy || (detail->flags & KW_DETAIL_KEPT)) {
        lend_in_place(lending, place, rule, size);
    } else {
        kw_add_item(lending, item_at(place, rule, KW_FORM_BUFFER, size))->from =
            kw_min(kw_amount(&place->values, detail->from), size);
    }
}

static void lend_rows(struct kw_lending *lending, const struct place *place,
                      const struct kw_rule *rule)
{
    const struct kw_domain *domain = place->values.domain;
    const struct kw_detail *detail = kw_detail_of(domain, rule);
    size_t count = kw_min(kw_amount(&place->values, detail->count), UINT32_MAX);
    size_t size = kw_amount(&place->values, detail->size);
    const kw_loose_word *rows = (const kw_loose_word *)place->value;
    /* A program may offer more rows than it has, and rely on the image to end. */
    while (count && !kw_is_there((struct kw_range){place->value, count * sizeof(*rows)}))
        count = kw_between(place->value, kw_page_down((uintptr_t)&rows[count] - 1)).size /
                sizeof(*rows);
    struct place row = *place;
    row.holder = NULL;
    row.may_copy &= !lending->is_resumed && !(detail->flags & KW_DETAIL_KEPT);
    struct kw_item *old = lending->is_resumed ? earlier(lending, place, rule) : NULL;
    if (old)
        return;
    uintptr_t *copy = NULL;
    for (size_t i = 0; i < count; i++) {
        row.value = rows[i];
        if (!row.value || kw_contains(domain->arena, row.value))
            continue;
        if (row.may_copy && !copy) {
            copy = kw_pile_take(lending->crossing->strand, KW_PROGRAMS, count * sizeof(*rows));
            kw_copy_bytes(copy, rows, count * sizeof(*rows));
            struct kw_item array = item_at(place, rule, KW_FORM_READ, 0);
            array.start = (uintptr_t)copy;
            kw_hand_over(kw_add_item(lending, array));
        }
        row.slot = copy ? &copy[i] : NULL;
        lend_buffer(lending, &row, rule, size);
    }
}

static void hold_back_hook(struct kw_lending *lending, const struct place *place,
                           const struct kw_rule *rule)
{
    uintptr_t value = place->slot ? *(kw_loose_word *)place->slot : 0;
    if (!value || kw_contains(place->values.domain->arena, value))
        return;
    if (!place->may_copy) {
        struct kw_item item = item_at(place, rule, KW_FORM_HOOK, 0);
        item.slot = place->slot;
        kw_add_item(lending, item);
    }
    kw_put(place->slot, place->holder, 0);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as structs nest, which is at most KW_MAX_NESTING. */
static void walk(struct kw_lending *lending, const struct place *place, const struct kw_rule *rule);

/* "words" is where the library finds the struct, or 0 if that is constant. */
static void walk_fields(struct kw_lending *lending, const struct place *outer,
                        const struct kw_rule *rule, uintptr_t words, struct kw_twin *twin)
{
    struct place place = {outer->values, outer->argument, .holder = twin, .may_copy = twin};
    place.values.fields = outer->value;
    kw_each_rule (field, outer->values.domain, rule->nested) {
        bool is_narrow = field->kind == KW_RULE_DESCRIPTOR;
        place.value = is_narrow ? kw_peek(outer->value + field->place, sizeof(int))
                                : *(const kw_loose_word *)(outer->value + field->place);
        place.slot = words ? (uintptr_t *)(words + field->place) : NULL;
        /* Most fields are one of these. */
        if (field->kind == KW_RULE_CALLBACK && !kw_detail_of(place.values.domain, field)->when)
            divert(lending, &place, field);
        else if (place.value || is_narrow)
            walk(lending, &place, field);
    }
}

/* The program's struct may be constant, and the library may keep it, so it gets a copy that lasts.
 */
static __attribute__((noinline)) void
lend_readable(struct kw_lending *lending, const struct place *place, const struct kw_rule *rule)
{
    const struct kw_domain *domain = place->values.domain;
    char fields[KW_MAX_STRUCT_SIZE];
    size_t size = rule->constant;
    if (size > sizeof(fields)) {
        walk_fields(lending, place, rule, 0, NULL);
        return;
    }
    size_t count = lending->count;
    kw_copy_bytes(fields, (const void *)place->value, size);
    walk_fields(lending, place, rule, (uintptr_t)fields, NULL);
    for (struct kw_item *item = lending->items + count; item < lending->items + lending->count;
         item++)
        item->slot = (uintptr_t)item->slot - (uintptr_t)fields < size ? NULL : item->slot;
    if (kw_same_bytes(fields, (const void *)place->value, size) == size)
        return;
    /* Another thread may be reading the copy, so it never holds an undiverted callback. */
    void *copy = kw_note_block(domain, kw_note(domain, KW_NOTE_COPY, place->value, size), size);
    kw_put(place->slot, place->holder, (uintptr_t)memcpy(copy, fields, size));
}

static struct kw_twin *twin_for(struct kw_lending *lending, const struct place *place,
                                const struct kw_rule *rule)
{
    struct kw_item *old = lending->is_resumed ? earlier(lending, place, rule) : NULL;
    if (old && old->twin && old->original.start == place->value) {
        kw_twin_load(old->twin);
        kw_hand_over(old);
        return old->twin;
    }
    if (lending->is_resumed || !place->may_copy || rule->state == KW_STATE_IN_PLACE)
        return NULL;
    struct kw_item item = item_at(place, rule, KW_FORM_TWIN, rule->constant);
    item.twin = kw_twin_take(lending, &item);
    if (!item.twin)
        return NULL;
    item.start = item.twin->start;
    lending->has_copies = true;
    kw_hand_over(kw_add_item(lending, item));
    return item.twin;
}

static void lend_struct(struct kw_lending *lending, const struct place *place,
                        const struct kw_rule *rule)
{
    /* A field that isn't set yet may hold anything. */
    if (place->values.fields && !kw_is_there((struct kw_range){place->value, rule->constant}))
        return;
    lending->is_watched = true;
    if (kw_contains(place->values.domain->arena, place->value)) {
        kw_put(place->slot, place->holder, place->value);
        walk_fields(lending, place, rule, place->value, NULL);
        return;
    }
    if (rule->kind != KW_RULE_OUT) {
        lend_readable(lending, place, rule);
        return;
    }
    struct kw_twin *twin = twin_for(lending, place, rule);
    if (!twin)
        lend_in_place(lending, place, rule, rule->constant);
    walk_fields(lending, place, rule, twin ? twin->start : place->value, twin);
}

static void walk(struct kw_lending *lending, const struct place *place, const struct kw_rule *rule)
{
    const struct kw_domain *domain = place->values.domain;
    if ((!place->value && rule->kind != KW_RULE_DESCRIPTOR) || !kw_applies(&place->values, rule))
        return;
    /* The buffers of a struct with an implied rule may be stale. */
    bool has_buffer =
        !kw_contains(domain->arena, place->value) && place->argument != lending->implied;
    switch (rule->kind) {
    case KW_RULE_CALLBACK:
        divert(lending, place, rule);
        break;
    case KW_RULE_HOOK:
        hold_back_hook(lending, place, rule);
        break;
    case KW_RULE_IN:
    case KW_RULE_OUT:
        if (kw_is_struct(domain, rule))
            lend_struct(lending, place, rule);
        else if (has_buffer && rule->kind == KW_RULE_OUT)
            lend_buffer(lending, place, rule, kw_size_of(&place->values, rule));
        else if (has_buffer && (kw_detail_of(domain, rule)->flags & KW_DETAIL_KEPT))
            lend_in_place(lending, place, rule, kw_size_of(&place->values, rule));
        else if (has_buffer && place->may_copy && !lending->is_resumed)
            kw_add_item(lending,
                        item_at(place, rule, KW_FORM_READ, kw_size_of(&place->values, rule)));
        break;
    case KW_RULE_ROWS:
        lend_rows(lending, place, rule);
        break;
    case KW_RULE_STREAM:
        kw_lend_stream(domain, place->value);
        break;
    case KW_RULE_DESCRIPTOR:
        kw_lend_descriptor(domain, (int)place->value);
        break;
    case KW_RULE_PATH:
        if (kw_detail_of(domain, rule)->flags & KW_DETAIL_KEPT)
            kw_keep_path(domain, (const char *)place->value, kw_detail_of(domain, rule)->flags);
        else if (!lending->is_resumed)
            kw_add_item(lending, item_at(place, rule, KW_FORM_READ, 0));
        break;
    default:
        break;
    }
}
/* NOLINTEND(misc-no-recursion) */

static void walk_argument(struct kw_lending *lending, struct kw_call *call,
                          const struct kw_rule *rule, size_t number)
{
    const struct kw_domain *domain = lending->crossing->domain;
    struct place place = {
        {domain, lending->arguments, 0, 0}, rule, .value = lending->arguments[number]};
    if (call) {
        place.slot = kw_place((struct kw_scope){.call = call}, number);
        place.may_copy = true;
    }
    /* The program gives back what it got in place of a "scratch" result. */
    if (call && (rule->kind == KW_RULE_IN || rule->kind == KW_RULE_OWN))
        kw_put(place.slot, NULL, place.value = kw_original_of(domain, place.value));
    if (call || kw_is_struct(domain, rule))
        walk(lending, &place, rule);
}

static void walk_arguments(struct kw_lending *lending, struct kw_call *call)
{
    if (lending->implied)
        walk_argument(lending, call, lending->implied, 0);
    kw_each_rule (rule, lending->crossing->domain, lending->rules) {
        if (rule->place != KW_PLACE_RESULT)
            walk_argument(lending, call, rule, rule->place);
    }
}

void kw_walk_call(struct kw_lending *lending, struct kw_call *call)
{
    const struct kw_domain *domain = lending->crossing->domain;
    bool has_first = false;
    kw_each_rule (rule, domain, lending->rules) {
        has_first |= rule->place == 0 && rule->kind <= KW_RULE_OUT;
        void *to = rule->source && rule->place < KW_MAX_ARGUMENTS
                       ? (void *)lending->arguments[rule->place]
                       : NULL;
        const void *from = to ? (const void *)lending->arguments[rule->source - 1] : NULL;
        if (from && to != from)
            memcpy(to, from, rule->constant);
    }
    lending->implied = has_first ? NULL : kw_twin_rule(domain, lending->arguments[0]);
    walk_arguments(lending, call);
}

void kw_walk_again(struct kw_lending *lending)
{
    lending->is_resumed = true;
    walk_arguments(lending, NULL);
}
