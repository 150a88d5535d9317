/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/notes.h"

#include "sdk/abi/profile.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/report/report.h"

#define SIZES (2UL * KW_MAX_STRUCT_SIZE)
#define BRANCH_BITS 2

/* A key's hash spells a path through the tree, and its note is in any record on that path. */
struct record {
    uintptr_t note;
    uint64_t key; /* 0 while the record is vacant. */
    struct record *branches[1 << BRANCH_BITS];
};

static KW_PLAIN struct record *roots[KW_MAX_DOMAINS][KW_TOPICS];

void *kw_note_block(const struct kw_domain *domain, uintptr_t *note, size_t size)
{
    if (!__atomic_load_n(note, __ATOMIC_ACQUIRE)) {
        void *block = kw_libc.realloc(NULL, size);
        if (!block)
            kw_crash("no memory for a call into domain \"%s\"", domain->rule->name);
        if (!__sync_bool_compare_and_swap(note, 0, (uintptr_t)memset(block, 0, size)))
            kw_libc.free(block);
    }
    return (void *)*note;
}

uintptr_t *kw_note_find(const struct kw_domain *domain, enum kw_topic topic, uintptr_t address)
{
    uint64_t key = address * SIZES;
    uint64_t path = key * 0x9e3779b97f4a7c15UL;
    struct record *record = __atomic_load_n(&roots[domain->number][topic], __ATOMIC_ACQUIRE);
    for (; record && __atomic_load_n(&record->key, __ATOMIC_ACQUIRE) != key; path <<= BRANCH_BITS)
        record = __atomic_load_n(&record->branches[path >> (64 - BRANCH_BITS)], __ATOMIC_ACQUIRE);
    return record && key ? &record->note : NULL;
}

uintptr_t *kw_note(const struct kw_domain *domain, enum kw_topic topic, uintptr_t address,
                   size_t size)
{
    uint64_t key = address * SIZES + size;
    for (;;) {
        struct record **link = &roots[domain->number][topic];
        struct record *vacant = NULL;
        uint64_t path = key * 0x9e3779b97f4a7c15UL;
        for (struct record *record; (record = __atomic_load_n(link, __ATOMIC_ACQUIRE));
             path <<= BRANCH_BITS) {
            uint64_t found = __atomic_load_n(&record->key, __ATOMIC_ACQUIRE);
            if (found == key)
                return &record->note;
            if (!found && !vacant)
                vacant = record;
            link = &record->branches[path >> (64 - BRANCH_BITS)];
        }
        if (!vacant)
            vacant = kw_note_block(domain, (uintptr_t *)link, sizeof(*vacant));
        if (__sync_bool_compare_and_swap(&vacant->key, 0, key))
            return &vacant->note;
    }
}

void kw_note_drop(uintptr_t *note)
{
    *note = 0;
    __atomic_store_n(&((struct record *)note)->key, 0, __ATOMIC_RELEASE);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the number of notes. */
static void visit_from(const struct kw_domain *domain, const struct record *record,
                       kw_note_visitor *visit)
{
    if (record && record->key)
        visit(domain, record->key / SIZES);
    for (size_t i = 0; record && i < KW_COUNT(record->branches); i++)
        visit_from(domain, record->branches[i], visit);
}

void kw_notes_visit(const struct kw_domain *domain, enum kw_topic topic, kw_note_visitor *visit)
{
    visit_from(domain, roots[domain->number][topic], visit);
}
