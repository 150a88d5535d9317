/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/mirror.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/tally.h"
#include "sdk/monitor/domains/watch.h"
#include "sdk/monitor/report.h"

struct pair {
    struct kw_range original;
    uintptr_t copy;
};

/* The arena comes first. A library's data takes the pair of any that it overlaps. */
static struct pair pairs[KW_MAX_DOMAINS][1 + KW_MAX_DATA_RANGES];

#define each_pair(pair, domain)                                                                    \
    for (struct pair *pair = pairs[(domain)->number];                                              \
         (pair) < pairs[(domain)->number] + KW_COUNT(pairs[0]) && (pair)->copy; (pair)++)

/* The program may write past the size that a rule gives, and must not reach another mapping. */
#define GUARD (64UL << 10)

static long map_pair(struct pair *pair, struct kw_range original)
{
    long copy = kw_map_anonymous(original.size + GUARD, PROT_NONE);
    if (kw_failed(copy))
        return copy;
    long result =
        kw_mprotect((struct kw_range){(uintptr_t)copy, original.size}, PROT_READ | PROT_WRITE);
    if (kw_failed(result))
        return result;
    kw_syscall(SYS_madvise, copy, original.size, MADV_DONTDUMP);
    kw_syscall(SYS_madvise, copy, original.size, MADV_NOHUGEPAGE);
    *pair = (struct pair){original, (uintptr_t)copy};
    return 0;
}

long kw_mirror_create(const struct kw_domain *domain)
{
    const struct kw_profile *profile = kw_profile_of(domain);
    struct pair *first = pairs[domain->number];
    return profile && profile->rule_count && !first->copy ? map_pair(first, domain->arena) : 0;
}

long kw_mirror_add_data(const struct kw_domain *domain, struct kw_range data)
{
    struct pair *pair = pairs[domain->number];
    const struct pair *end = pair + KW_COUNT(pairs[0]);
    if (!pair->copy || !data.size)
        return 0;
    while (pair < end && pair->copy && !kw_overlaps(pair->original, data))
        pair++;
    if (pair == end)
        return -ENOMEM;
    if (pair->copy)
        kw_unmap((struct kw_range){pair->copy, pair->original.size + GUARD});
    return map_pair(pair, data);
}

uintptr_t kw_mirror_of(const struct kw_domain *domain, struct kw_range bytes)
{
    each_pair (pair, domain) {
        if (!kw_contains(pair->original, bytes.start))
            continue;
        if (bytes.size > kw_end(pair->original) - bytes.start)
            kw_gate_fault(domain, "was handed a buffer that is larger than all memory");
        return pair->copy + (bytes.start - pair->original.start);
    }
    return 0;
}

uintptr_t kw_original_of(const struct kw_domain *domain, uintptr_t address)
{
    each_pair (pair, domain) {
        if (address - pair->copy < pair->original.size)
            return pair->original.start + (address - pair->copy);
    }
    return address;
}

/* NOLINTBEGIN(misc-no-recursion): a struct's fields hold no structs, so the depth is two. */
static __attribute__((noinline)) uintptr_t publish_linked(const struct kw_domain *domain,
                                                          const struct kw_rule *rule,
                                                          uintptr_t pointer, size_t size)
{
    static const struct kw_rule string = {.kind = KW_RULE_STRING};
    if (!kw_mirror_of(domain, (struct kw_range){pointer, 0}))
        return pointer;
    if (rule->kind == KW_RULE_STRING)
        size = kw_max(strlen((const char *)pointer) + 1, size);
    uintptr_t *copy = (uintptr_t *)kw_mirror_of(domain, (struct kw_range){pointer, size});
    struct kw_range bytes = {(uintptr_t)copy, size};
    if (kw_tally)
        kw_unwatch(domain, bytes);
    if (rule->kind != KW_RULE_SCRATCH)
        memcpy(copy, (const void *)pointer, size);
    for (size_t i = 0; rule->kind == KW_RULE_STRINGS && i < size / sizeof(*copy); i++)
        copy[i] = kw_publish(domain, &string, copy[i], 0);
    kw_publish_all(domain, rule->nested, (struct kw_scope){.fields = (char *)copy});
    if (kw_tally && rule->kind != KW_RULE_OUT && rule->kind <= KW_RULE_STRINGS)
        kw_watch(domain, bytes);
    return bytes.start;
}

uintptr_t kw_publish(const struct kw_domain *domain, const struct kw_rule *rule, uintptr_t pointer,
                     size_t size)
{
    const struct pair *arena = pairs[domain->number];
    size_t offset = pointer - arena->original.start;
    if (rule->kind > KW_RULE_OUT || rule->nested.count || offset >= arena->original.size ||
        size > arena->original.size - offset || kw_tally)
        return publish_linked(domain, rule, pointer, size);
    return (uintptr_t)memcpy((void *)(arena->copy + offset), (const void *)pointer, size);
}

void kw_publish_all(const struct kw_domain *domain, struct kw_rules rules, struct kw_scope scope)
{
    kw_each_rule (rule, domain, rules) {
        uintptr_t *place = kw_place(scope, rule->place);
        if (rule->kind >= KW_RULE_IN && *place)
            *place = kw_publish(domain, rule, *place, kw_rule_size(scope, rule));
    }
}
/* NOLINTEND(misc-no-recursion) */

void kw_take_back(const struct kw_domain *domain, struct kw_range original)
{
    uintptr_t copy = kw_mirror_of(domain, original);
    if (copy)
        memcpy((void *)original.start, (const void *)copy, original.size);
}
