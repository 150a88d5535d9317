/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/descriptors.h"

#include "sdk/monitor/base/environment.h"

#include <fcntl.h>

/* The kernel's usual limit. */
#define MAX_DESCRIPTORS (1 << 20)

/* For each descriptor a hash of its file's id, or 0. One bit says that the library opened it. */
#define OPENED 2U
static KW_PLAIN uint32_t *tables[KW_MAX_DOMAINS];
static KW_PLAIN int highest_opened;

static uint32_t mark_of(int descriptor)
{
    struct kw_file_id id = kw_file_id_at(descriptor, "", AT_EMPTY_PATH);
    return id.inode
               ? (uint32_t)((id.inode * 0x9e3779b97f4a7c15UL + id.device) * 0x9e3779b97f4a7c15UL >>
                            32) |
                     OPENED | 1
               : 0;
}

static uint32_t *place_of(const struct kw_domain *domain, int descriptor)
{
    uint32_t **table = &tables[domain->number];
    if (!*table) {
        struct kw_range pages = {0, MAX_DESCRIPTORS * sizeof(**table)};
        pages.start = (uintptr_t)kw_map_anonymous(pages.size, PROT_READ | PROT_WRITE);
        kw_syscall(SYS_madvise, pages.start, pages.size, MADV_NOHUGEPAGE);
        if (!kw_failed((long)pages.start) &&
            !__sync_bool_compare_and_swap(table, NULL, (uint32_t *)pages.start))
            kw_unmap(pages);
    }
    return *table && descriptor >= 0 && descriptor < MAX_DESCRIPTORS ? &(*table)[descriptor] : NULL;
}

void kw_lend_descriptor(const struct kw_domain *domain, int descriptor)
{
    uint32_t *place = place_of(domain, descriptor);
    if (place)
        *place = mark_of(descriptor) & ~OPENED;
}

void kw_own_descriptor(const struct kw_domain *domain, int descriptor)
{
    uint32_t *place = place_of(domain, descriptor);
    if (place)
        *place = mark_of(descriptor);
    for (int seen; place && (seen = KW_ONCE(highest_opened)) < descriptor;)
        __sync_bool_compare_and_swap(&highest_opened, seen, descriptor);
}

void kw_close_own_descriptors(const struct kw_domain *domain)
{
    for (int descriptor = 0; descriptor <= highest_opened; descriptor++) {
        uint32_t *place = place_of(domain, descriptor);
        if (place && (*place & OPENED) && *place == mark_of(descriptor))
            kw_syscall(SYS_close, descriptor);
        if (place && (*place & OPENED))
            *place = 0;
    }
}

void kw_drop_descriptor(const struct kw_domain *domain, int descriptor)
{
    uint32_t *place = place_of(domain, descriptor);
    if (place)
        *place = 0;
}

bool kw_has_descriptor(const struct kw_domain *domain, int descriptor)
{
    const uint32_t *place = place_of(domain, descriptor);
    return (place && *place && (*place | OPENED) == mark_of(descriptor)) ||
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
