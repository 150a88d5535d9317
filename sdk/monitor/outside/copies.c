/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/copies.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/chores.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/outside/chores.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

#define each_copy(copy, copies)                                                                    \
    for (__typeof__(&*(copies)->all) copy = (copies)->all;                                         \
         (copy) < (copies)->all + (copies)->count; (copy)++)

typedef uint64_t __attribute__((aligned(1), may_alias)) word;

void kw_copy_reject(const struct kw_copies *copies, const struct kw_copy *copy, const char *what,
                    const char *remedy)
{
    const struct kw_detour *detour = copies->detour;
    char field[32] = "";
    if (copy->field)
        kw_format(field, sizeof(field), "field %lu of ", (unsigned long)copy->field->place);
    kw_fault(&(struct kw_violation){.cause = KW_CAUSE_GATE,
                                    .domain = detour->domain,
                                    .code = detour->target,
                                    .detail = detour->name},
             "was stopped, since %s in confined domain \"%s\" %s, at %sargument %lu (%s),",
             detour->name, detour->domain->rule->name, what, field, copy->argument->place + 1UL,
             remedy);
}

void kw_copies_begin(struct kw_copies *copies, const struct kw_detour *detour)
{
    copies->detour = detour;
    copies->count = copies->block_count = copies->room_used = 0;
    *copies->blocks = 0;
}

void kw_copies_free_later(struct kw_copies *copies, uintptr_t block)
{
    copies->blocks[copies->block_count++] = block;
    copies->blocks[copies->block_count] = 0;
}

static char *remember(struct kw_copies *copies, struct kw_range bytes)
{
    char *place = copies->room + copies->room_used;
    if (bytes.size <= sizeof(copies->room) - copies->room_used) {
        copies->room_used += (bytes.size + sizeof(word) - 1) & -sizeof(word);
    } else {
        place = kw_libc.realloc(NULL, bytes.size);
        if (!place)
            kw_crash("no memory for a call into domain \"%s\"", copies->detour->domain->rule->name);
        kw_copies_free_later(copies, (uintptr_t)place);
    }
    return memcpy(place, (const void *)bytes.start, bytes.size);
}

struct kw_copy *kw_copies_add(struct kw_copies *copies, struct kw_copy copy)
{
    if (copies->count == KW_MAX_COPIES)
        kw_copy_reject(copies, &copy, "has too many buffers", "describe fewer");
    struct kw_copy *added = &copies->all[copies->count++];
    *added = copy;
    added->start = copy.original.start;
    added->first = added;
    added->group = copy.original;
    if (copy.is_struct && copy.original.start)
        added->before = remember(copies, copy.original);
    return added;
}

/* The allocator is the library's to corrupt, so its answer is checked. */
static uintptr_t fill(const struct kw_copies *copies, const struct kw_copy *copy, const void *bytes,
                      uintptr_t block)
{
    const struct kw_domain *domain = copies->detour->domain;
    struct kw_filling filling = {copy->group, bytes, block};
    uintptr_t made = kw_chore(domain, KW_CHORE_FILL, (uintptr_t)&filling, 0);
    block = block ? block : made;
    if (!kw_contains(domain->heap, block) || copy->group.size > domain->heap.size ||
        copy->group.size + KW_COPY_OVERHEAD > kw_end(domain->heap) - block)
        kw_copy_reject(copies, copy, "has no room for a copy of a buffer", "raise max-size");
    return block;
}

uintptr_t kw_copy_struct(struct kw_copies *copies, struct kw_copy *copy, const void *bytes,
                         uintptr_t block)
{
    block = fill(copies, copy, bytes, block);
    copy->start = kw_copy_in_block(block, copy->original.start);
    return block;
}

bool kw_is_overstated(struct kw_range buffer)
{
    return buffer.size > KW_PAGE &&
           (kw_end(buffer) < buffer.start || !kw_readable(kw_end(buffer) - 1));
}

/* A struct keeps its place from one call to the next, so it can't join a group. */
static void join(struct kw_copies *copies, struct kw_copy *a, struct kw_copy *b)
{
    if (!a->original.start || !b->original.start || !kw_overlaps(a->original, b->original) ||
        a->first == b->first || (!a->is_written && !b->is_written))
        return;
    if (a->is_struct || b->is_struct) {
        bool same = a->is_struct && b->is_struct && a->original.start == b->original.start &&
                    a->original.size == b->original.size;
        if (!same && a->is_written && b->is_written)
            kw_copy_reject(copies, b, "was given a struct and a buffer that overlap",
                           "no rule can say that");
        return;
    }
    if (kw_is_overstated(a->original) || kw_is_overstated(b->original))
        return;
    struct kw_copy *first = a->first < b->first ? a->first : b->first;
    struct kw_copy *other = a->first < b->first ? b->first : a->first;
    first->group = kw_between(kw_min(first->group.start, other->group.start),
                              kw_max(kw_end(first->group), kw_end(other->group)));
    first->has_sure_cursor = false;
    each_copy (copy, copies)
        copy->first = copy->first == other ? first : copy->first;
}

static void make_group(struct kw_copies *copies, struct kw_copy *first)
{
    struct kw_range group = first->group;
    if (group.size >= copies->detour->domain->heap.size)
        kw_copy_reject(copies, first, "has no room for a copy of a buffer", "raise max-size");
    char *before = first->has_sure_cursor ? NULL : remember(copies, group);
    uintptr_t block = fill(copies, first, before, 0);
    kw_copies_free_later(copies, block);
    each_copy (copy, copies) {
        size_t offset = copy->original.start - group.start;
        if (copy->first != first)
            continue;
        copy->start = kw_copy_in_block(block, group.start) + offset;
        copy->before = before ? before + offset : NULL;
    }
}

static bool is_copied(const struct kw_copy *copy)
{
    return copy->start != copy->original.start;
}

void kw_copies_make(struct kw_copies *copies)
{
    each_copy (a, copies) {
        for (struct kw_copy *b = a + 1; b < copies->all + copies->count; b++)
            join(copies, a, b);
    }
    each_copy (copy, copies) {
        if (copy->is_written && !copy->is_struct && copy->original.start && !is_copied(copy))
            make_group(copies, copy->first);
    }
}

/* Where the whole group lies in the domain. Empty unless the copy is the first of one. */
static struct kw_range group_inside(const struct kw_copy *copy)
{
    if (copy->first != copy || !is_copied(copy))
        return (struct kw_range){0};
    return (struct kw_range){copy->start - (copy->original.start - copy->group.start),
                             copy->group.size};
}

static bool is_margin(uintptr_t start)
{
    const word *words = (const word *)start;
    const word pattern = KW_MARGIN_BYTE * (UINT64_MAX / UINT8_MAX);
    _Static_assert(KW_MARGIN == 2 * sizeof(word), "each word is compared");
    return words[0] == pattern && words[1] == pattern;
}

void kw_copies_check_margins(const struct kw_copies *copies)
{
    each_copy (copy, copies) {
        struct kw_range inside = group_inside(copy);
        if (inside.start && (!is_margin(inside.start - KW_MARGIN) || !is_margin(kw_end(inside))))
            kw_copy_reject(copies, copy, "wrote outside a buffer",
                           "if it may, give the profile's rule a larger size");
    }
}

/* One struct's pointer to another's copy stays, for the library's next call. */
static uintptr_t translate(const struct kw_copies *copies, const struct kw_copy *holder,
                           uintptr_t value)
{
    each_copy (copy, copies) {
        struct kw_range inside = group_inside(copy);
        bool stays = holder && holder->is_struct && copy->is_struct && copy != holder;
        if (inside.start && !stays && value - inside.start <= inside.size)
            return copy->group.start + (value - inside.start);
    }
    return value;
}

uintptr_t kw_copies_translate(const struct kw_copies *copies, uintptr_t value)
{
    return translate(copies, NULL, value);
}

void kw_copy_translate_words(const struct kw_copies *copies, const struct kw_copy *copy,
                             char *bytes)
{
    for (size_t at = -copy->original.start % sizeof(word); at + sizeof(word) <= copy->original.size;
         at += sizeof(word)) {
        word *place = (word *)(bytes + at);
        if (*place != *(const word *)(copy->before + at))
            *place = translate(copies, copy, *place);
    }
}

/* Another thread may be writing any byte that the library has left alone. */
void kw_copy_give_back(const struct kw_copy *copy, const char *bytes)
{
    const word ones = UINT64_MAX / UINT8_MAX;
    char *to = (char *)copy->original.start;
    char *before = copy->before;
    for (size_t at = 0, size = copy->original.size; at < size; at += sizeof(word)) {
        if (size - at >= sizeof(word)) {
            word value = *(const word *)(bytes + at);
            word change = value ^ *(const word *)(before + at);
            bool is_whole = !((change - ones) & ~change & ones << 7);
            if (is_whole)
                *(word *)(to + at) = value;
            if (is_whole || !change)
                continue;
        }
        for (size_t i = at; i < kw_min(size, at + sizeof(word)); i++) {
            if (bytes[i] != before[i])
                ((volatile char *)to)[i] = bytes[i];
        }
    }
}

static bool may_write(const struct kw_copies *copies, uintptr_t address)
{
    each_copy (copy, copies) {
        if (copy->is_written && kw_contains(copy->original, address))
            return true;
    }
    return false;
}

void kw_copies_end(const struct kw_copies *copies)
{
    each_copy (copy, copies) {
        for (size_t i = 0; !copy->is_written && is_copied(copy) && i < copy->original.size; i++) {
            if (((const char *)copy->start)[i] != copy->before[i] &&
                !may_write(copies, copy->original.start + i))
                kw_copy_reject(copies, copy, "wrote a buffer that it may only read",
                               "if it may, make the profile's rule \"out\"");
        }
    }
    kw_free_blocks(copies->detour->domain, copies->blocks);
}
