/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/blind/outward.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/libc.h"

#define DEEPEST 64
/* Of all the structs and strings that one pointer leads to. A cycle ends there. */
#define LARGEST_TREE (256UL << 20)
#define LARGEST_CONSTANT (16UL << 10)
#define MOST_CONSTANTS 1024

/* A copy that doesn't fit is only measured, and then made again. */
struct room {
    char *start;
    size_t size, used;
};

static KW_PLAIN struct constant {
    struct constant *next;
    uintptr_t source; /* Of a struct. */
    size_t size;
    void *bytes;
} * constants[KW_MAX_DOMAINS];
static KW_PLAIN size_t constant_counts[KW_MAX_DOMAINS];

static char *take(struct room *room, size_t size)
{
    size_t at = (room->used + 7) & -8UL;
    room->used = at + size;
    return room->used <= room->size ? room->start + at : NULL;
}

/* How many bytes there can be. */
static size_t reach_of(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t pointer,
                       size_t least)
{
    const struct kw_domain *domain = spot->values.domain;
    if (!pointer || !kw_in_arena(domain, (struct kw_range){pointer, least}))
        kw_refuse_at(spot, rule,
                     pointer ? "handed out memory that isn't its own"
                             : "handed out a null pointer");
    return kw_end(domain->arena) - pointer;
}

struct kw_range kw_bytes_inside(const struct kw_spot *spot, const struct kw_rule *rule,
                                uintptr_t pointer)
{
    int64_t size = kw_evaluate(&spot->values, kw_detail_in(spot->passage, rule)->size);
    if (size < 0)
        kw_refuse_at(spot, rule, "gave a negative size");
    if (size)
        reach_of(spot, rule, pointer, (size_t)size);
    return (struct kw_range){pointer, (size_t)size};
}

uintptr_t kw_number_out(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t value)
{
    value = kw_narrowed(spot->passage, rule, value);
    if (kw_contains(kw_area(spot->values.domain, KW_AREA_HEAP), value) &&
        !kw_detail_in(spot->passage, rule)->expected)
        kw_refuse_at(spot, rule, "gave an address where its profile has a number");
    return value;
}

static uintptr_t text_out(const struct kw_spot *spot, const struct kw_rule *rule, struct room *room,
                          uintptr_t pointer)
{
    size_t length = kw_length_within((const char *)pointer, reach_of(spot, rule, pointer, 1));
    char *copy = take(room, length + 1);
    if (copy) {
        kw_copy_bytes(copy, (const void *)pointer, length);
        copy[length] = '\0';
    }
    return (uintptr_t)copy;
}

static void check_tree(const struct kw_spot *spot, const struct kw_rule *rule,
                       const struct room *room)
{
    if (room->used > LARGEST_TREE)
        kw_refuse_at(spot, rule, "handed out over 256 MiB of structs and strings");
}

static uintptr_t texts_out(const struct kw_spot *spot, const struct kw_rule *rule,
                           struct room *room, uintptr_t pointer)
{
    const volatile kw_loose_word *texts = (const kw_loose_word *)pointer;
    if (!texts)
        kw_refuse_at(spot, rule, "handed out a null list");
    size_t most = reach_of(spot, rule, pointer, sizeof(*texts)) / sizeof(*texts);
    size_t count = 0;
    while (count < most && texts[count])
        count++;
    if (count % kw_max(rule->constant, 1))
        kw_refuse_at(spot, rule, "handed out a wrong number of strings");
    uintptr_t *copy = (uintptr_t *)take(room, (count + 1) * sizeof(*copy));
    for (size_t i = 0; i <= count; i++) {
        uintptr_t text = i < count ? text_out(spot, rule, room, texts[i]) : 0;
        check_tree(spot, rule, room);
        if (copy)
            copy[i] = text;
    }
    spot->passage->crossing.strings = count;
    return (uintptr_t)copy;
}

/* NOLINTBEGIN(misc-no-recursion): DEEPEST bounds it. */
static uintptr_t copy_into(const struct kw_spot *spot, const struct kw_rule *rule,
                           struct kw_rules fields, struct room *room, uintptr_t pointer,
                           size_t depth);

/* Returns whether it is the last of a list. */
static bool struct_out(const struct kw_spot *outer, const struct kw_rule *rule,
                       struct kw_rules fields, struct room *room, char *copy, uintptr_t pointer,
                       size_t depth)
{
    _Alignas(8) char raw[KW_MAX_SHOWN_SIZE];
    struct kw_spot spot = *outer;
    spot.values.fields = (uintptr_t)memcpy(raw, (const void *)pointer, rule->constant);
    KW_COPIED();
    if (copy)
        memset(copy, 0, rule->constant);
    kw_each_rule (field, spot.values.domain, fields) {
        if (!kw_applies(&spot.values, field))
            continue;
        kw_expect(&spot, field);
        bool is_plain = field->kind == KW_RULE_NUMBER || field->kind == KW_RULE_RAW;
        bool recurs = kw_detail_in(spot.passage, field)->flags & KW_DETAIL_RECURS;
        uintptr_t value = is_plain ? 0
                                   : copy_into(&spot, field, recurs ? fields : field->nested, room,
                                               *(kw_loose_word *)(raw + field->place), depth + 1);
        if (copy)
            memcpy(copy + field->place, is_plain ? (void *)(raw + field->place) : &value,
                   field->kind == KW_RULE_NUMBER ? field->constant : sizeof(value));
    }
    return kw_evaluate(&spot.values, kw_detail_in(spot.passage, rule)->last);
}

static uintptr_t structs_out(const struct kw_spot *spot, const struct kw_rule *rule,
                             struct kw_rules fields, struct room *room, uintptr_t pointer,
                             size_t depth)
{
    const struct kw_detail *detail = kw_detail_in(spot->passage, rule);
    size_t size = rule->constant;
    size_t count =
        detail->count ? kw_min(kw_amount(&spot->values, detail->count), LARGEST_TREE) : 1;
    if (!count)
        return 0;
    size_t most = reach_of(spot, rule, pointer, count * size) / size;
    if (depth > DEEPEST || size > KW_MAX_SHOWN_SIZE)
        kw_refuse_at(spot, rule, "handed out structs that nest over 64 deep");
    struct kw_values element = spot->values;
    bool is_list = detail->flags & KW_DETAIL_LIST;
    for (element.fields = pointer;
         is_list && count < kw_min(most, LARGEST_CONSTANT) && !kw_evaluate(&element, detail->last);
         count++)
        element.fields += size;
    char *copy = take(room, count * size);
    for (size_t i = 0; i < count; i++) {
        check_tree(spot, rule, room);
        bool is_last = struct_out(spot, rule, fields, room, copy ? copy + i * size : NULL,
                                  pointer + i * size, depth);
        if (is_list && is_last != (i + 1 == count))
            kw_refuse_at(spot, rule, "handed out a list with no end");
    }
    return (uintptr_t)copy;
}

static uintptr_t copy_into(const struct kw_spot *spot, const struct kw_rule *rule,
                           struct kw_rules fields, struct room *room, uintptr_t pointer,
                           size_t depth)
{
    uint32_t flags = kw_detail_in(spot->passage, rule)->flags;
    if (rule->kind < KW_RULE_IN || rule->kind > KW_RULE_OWN ||
        (!pointer && (flags & KW_DETAIL_NULLABLE)))
        return 0;
    if (rule->kind == KW_RULE_STRING)
        return text_out(spot, rule, room, pointer);
    if (rule->kind == KW_RULE_STRINGS)
        return texts_out(spot, rule, room, pointer);
    if (flags & KW_DETAIL_STRUCT)
        return structs_out(spot, rule, fields, room, pointer, depth);
    struct kw_range bytes = kw_bytes_inside(spot, rule, pointer);
    char *copy = take(room, bytes.size);
    if (copy)
        kw_copy_bytes(copy, (const void *)bytes.start, bytes.size);
    return pointer ? (uintptr_t)copy : 0;
}
/* NOLINTEND(misc-no-recursion) */

/* Sets *size to that of the copy. */
static uintptr_t make_copy(const struct kw_spot *spot, const struct kw_rule *rule,
                           uintptr_t pointer, bool is_gift, size_t *size)
{
    struct kw_passage *passage = spot->passage;
    size_t used = passage->spare.used;
    struct room room = {passage->room + used, is_gift ? 0 : sizeof(passage->room) - used, 0};
    uintptr_t start = copy_into(spot, rule, rule->nested, &room, pointer, 0);
    *size = room.used;
    if (!is_gift && room.used <= room.size) {
        kw_spare_take(spot, rule, room.used);
        return start;
    }
    if (is_gift && !pointer)
        return 0;
    if (is_gift)
        kw_few_add(spot, rule, &passage->gifts, 0);
    room = (struct room){
        is_gift ? kw_allocate(spot, rule, *size) : kw_spare_take(spot, rule, *size), *size, 0};
    if (is_gift)
        passage->gifts.items[passage->gifts.count - 1] = (uintptr_t)room.start;
    copy_into(spot, rule, rule->nested, &room, pointer, 0);
    if (room.used > room.size)
        kw_refuse_at(spot, rule, "changed what it was handing out");
    return (uintptr_t)room.start;
}

static uintptr_t constant_for(const struct kw_spot *spot, const struct kw_rule *rule,
                              uintptr_t pointer)
{
    struct kw_passage *passage = spot->passage;
    size_t number = spot->values.domain->number;
    size_t size = 0;
    uintptr_t source =
        kw_detail_in(passage, rule)->flags & KW_DETAIL_STRUCT ? pointer ^ (uintptr_t)rule << 32 : 0;
    const void *bytes = (const void *)make_copy(spot, rule, pointer, false, &size);
    for (const struct constant *one = KW_ONCE(constants[number]); bytes && one; one = one->next) {
        if (one->source == source && one->size == size &&
            (source || memcmp(one->bytes, bytes, size) == 0))
            return (uintptr_t)one->bytes;
    }
    if (!bytes)
        return 0;
    bool is_full =
        __atomic_add_fetch(&constant_counts[number], 1, __ATOMIC_RELAXED) > MOST_CONSTANTS;
    /* They outlast the instance, so one that was hijacked must not make later ones fail. */
    if (is_full && rule->kind == KW_RULE_STRING)
        return (uintptr_t) "(keywall: the library has handed out too many strings)";
    if (is_full || size > LARGEST_CONSTANT)
        kw_refuse_at(spot, rule, "handed out over 1,024 constants, or one of over 16 KiB");
    void *lasting = (void *)make_copy(spot, rule, pointer, true, &size);
    struct constant *added = kw_allocate(spot, rule, sizeof(*added));
    passage->gifts.count--;
    *added = (struct constant){NULL, source, size, lasting};
    do
        added->next = KW_ONCE(constants[number]);
    while (!__sync_bool_compare_and_swap(&constants[number], added->next, added));
    return (uintptr_t)lasting;
}

uintptr_t kw_show(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t pointer,
                  enum kw_lifetime lifetime)
{
    size_t size;
    return lifetime == KW_FOR_GOOD ? constant_for(spot, rule, pointer)
                                   : make_copy(spot, rule, pointer, lifetime == KW_AS_GIFT, &size);
}
