/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/descriptors.h"

#include "sdk/monitor/base/environment.h"

#include <fcntl.h>

/* The kernel's usual limit. */
#define MAX_DESCRIPTORS (1 << 20)

#define OPENED 2U
static KW_PLAIN struct place {
    uint32_t mark; /* A hash of its file's id, or 0. One bit says that the library opened it. */
    int uses;
} * tables[KW_MAX_DOMAINS];
static KW_PLAIN int highest_known;

static uint32_t mark_of(int descriptor)
{
    struct kw_file_id id = kw_file_id_at(descriptor, "", AT_EMPTY_PATH);
    return id.inode
               ? (uint32_t)((id.inode * 0x9e3779b97f4a7c15UL + id.device) * 0x9e3779b97f4a7c15UL >>
                            32) |
                     OPENED | 1
               : 0;
}

static struct place *place_of(const struct kw_domain *domain, int descriptor)
{
    struct place **table = &tables[domain->number];
    if (!*table) {
        struct kw_range pages = {0, MAX_DESCRIPTORS * sizeof(**table)};
        pages.start = (uintptr_t)kw_map_anonymous(pages.size, PROT_READ | PROT_WRITE);
        kw_syscall(SYS_madvise, pages.start, pages.size, MADV_NOHUGEPAGE);
        if (!kw_failed((long)pages.start) &&
            !__sync_bool_compare_and_swap(table, NULL, (struct place *)pages.start))
            kw_unmap(pages);
    }
    return *table && descriptor >= 0 && descriptor < MAX_DESCRIPTORS ? &(*table)[descriptor] : NULL;
}

static void set_mark(const struct kw_domain *domain, int descriptor, uint32_t bits)
{
    struct place *place = place_of(domain, descriptor);
    if (place)
        place->mark = mark_of(descriptor) & bits;
    for (int seen; place && (seen = KW_ONCE(highest_known)) < descriptor;)
        __sync_bool_compare_and_swap(&highest_known, seen, descriptor);
}

void kw_lend_descriptor(const struct kw_domain *domain, int descriptor)
{
    set_mark(domain, descriptor, ~OPENED);
}

void kw_own_descriptor(const struct kw_domain *domain, int descriptor)
{
    set_mark(domain, descriptor, ~0U);
}

void kw_forget_descriptors(const struct kw_domain *domain)
{
    for (int descriptor = 0; descriptor <= highest_known; descriptor++) {
        struct place *place = place_of(domain, descriptor);
        if (place && (place->mark & OPENED) && place->mark == mark_of(descriptor))
            kw_syscall(SYS_close, descriptor);
        if (place && (place->mark || place->uses))
            *place = (struct place){0};
    }
}

void kw_count_use(const struct kw_domain *domain, int descriptor, int change)
{
    struct place *place = place_of(domain, descriptor);
    if (place)
        __atomic_add_fetch(&place->uses, change, __ATOMIC_SEQ_CST);
}

long kw_drop_descriptor(const struct kw_domain *domain, int descriptor)
{
    struct place *place = place_of(domain, descriptor);
    uint32_t mark = place ? __atomic_exchange_n(&place->mark, 0, __ATOMIC_SEQ_CST) : 0;
    if (!mark)
        return -EBADF;
    if (__atomic_load_n(&place->uses, __ATOMIC_SEQ_CST) <= 1)
        return 0;
    place->mark = mark;
    return -EBUSY;
}

bool kw_has_descriptor(const struct kw_domain *domain, int descriptor)
{
    const struct place *place = place_of(domain, descriptor);
    uint32_t mark = place ? __atomic_load_n(&place->mark, __ATOMIC_SEQ_CST) : 0;
    return (mark && (mark | OPENED) == mark_of(descriptor)) ||
           kw_profile_lends(domain, KW_RULE_STREAM, descriptor);
}

bool kw_profile_lends(const struct kw_domain *domain, enum kw_rule_kind kind, int descriptor)
{
    const struct kw_function *always = kw_profile_find(domain, "");
    struct kw_rules rules = always ? always->rules : (struct kw_rules){0};
    kw_each_rule (rule, domain, rules) {
        if (rule->kind == kind && (kind == KW_RULE_EXIT || rule->constant == (uint32_t)descriptor))
            return true;
    }
    return false;
}
