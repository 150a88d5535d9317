/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/range_set.h"

static void store(uintptr_t *word, uintptr_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

/* The monitor asks too, so the table must be the program's own memory. */
struct kw_member *kw_member_in(const struct kw_range_set *set, struct kw_range range)
{
    size_t count = kw_min(__atomic_load_n(&set->count, __ATOMIC_ACQUIRE), KW_MAX_MEMBERS);
    struct kw_member *table = KW_ONCE(set->table);
    if (!count || !kw_is_outside((struct kw_range){(uintptr_t)table, count * sizeof(*table)}))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (kw_overlaps(kw_between(KW_ONCE(table[i].start), KW_ONCE(table[i].end)), range))
            return &table[i];
    }
    return NULL;
}

static bool append(struct kw_range_set *set, struct kw_range range)
{
    if (!set->table) {
        long start = kw_map_anonymous(KW_MAX_MEMBERS * sizeof(*set->table), PROT_READ | PROT_WRITE);
        if (kw_failed(start))
            return false;
        set->table = (struct kw_member *)start;
    }
    size_t at = 0;
    while (at < set->count && set->table[at].end)
        at++;
    if (at == KW_MAX_MEMBERS)
        return false;
    store(&set->table[at].start, range.start);
    store(&set->table[at].end, kw_end(range));
    __atomic_store_n(&set->count, kw_max(set->count, at + 1), __ATOMIC_RELEASE);
    return true;
}

bool kw_add_range(struct kw_range_set *set, struct kw_range range)
{
    for (size_t i = 0; i < set->count; i++) {
        struct kw_member *member = &set->table[i];
        if (member->end && member->start <= kw_end(range) && range.start <= member->end) {
            store(&member->start, kw_min(member->start, range.start));
            store(&member->end, kw_max(member->end, kw_end(range)));
            return true;
        }
    }
    return append(set, range);
}

bool kw_remove_range(struct kw_range_set *set, struct kw_range range)
{
    bool whole = true;
    for (struct kw_member *member; (member = kw_member_in(set, range));) {
        if (member->start >= range.start && member->end > kw_end(range)) {
            store(&member->start, kw_end(range));
            continue;
        }
        if (member->end > kw_end(range))
            whole &= append(set, kw_between(kw_end(range), member->end));
        store(&member->end, member->start < range.start ? range.start : 0);
    }
    return whole;
}
