/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/mirror.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/watch.h"
#include "sdk/monitor/lookup/mirror.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/tally.h"

uintptr_t kw_mirror_of(const struct kw_domain *domain, struct kw_range bytes)
{
    kw_each_pair (pair, domain) {
        if (!kw_contains(pair->original, bytes.start))
            continue;
        if (bytes.size > kw_end(pair->original) - bytes.start)
            kw_gate_fault(domain, "was handed a buffer that is larger than all memory");
        return pair->copy + (bytes.start - pair->original.start);
    }
    return 0;
}

/* The program may hand these bytes to the kernel, which would map no chunk. */
static void bring_in(struct kw_range copy)
{
    for (uintptr_t at = copy.start; at < kw_end(copy); at = (at | (KW_MIRROR_CHUNK - 1)) + 1)
        (void)*(const volatile char *)at;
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
    if (rule->kind == KW_RULE_SCRATCH)
        bring_in(bytes);
    else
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
    const struct kw_pair *arena = kw_pairs[domain->number];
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
