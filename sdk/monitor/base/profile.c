/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/profile.h"

#include "sdk/monitor/base/string.h"

static const struct kw_function *functions_of(const struct kw_profile *profile)
{
    return (const struct kw_function *)(profile + 1);
}

static bool rules_fit(const struct kw_profile *profile, struct kw_rules rules)
{
    return (size_t)rules.first + rules.count <= profile->rule_count;
}

bool kw_profile_fits(const struct kw_grant *grant, const struct kw_grant_domain *rule)
{
    if (!rule->profile)
        return true;
    const struct kw_profile *profile = (const void *)((const char *)grant + rule->profile);
    if (rule->profile % sizeof(__u32) || rule->profile > grant->size - sizeof(*profile) ||
        (size_t)rule->profile + profile->size > grant->size)
        return false;
    size_t tables = sizeof(*profile) + profile->function_count * sizeof(struct kw_function) +
                    profile->rule_count * sizeof(struct kw_rule);
    bool fits = tables < profile->size && !((const char *)profile)[profile->size - 1];
    for (size_t i = 0; fits && i < profile->function_count; i++) {
        const struct kw_function *function = &functions_of(profile)[i];
        fits = function->name < profile->size && rules_fit(profile, function->rules);
    }
    for (size_t i = 0; fits && i < profile->rule_count; i++) {
        const struct kw_rule *one = &kw_rules_of(profile)[i];
        fits = one->kind <= KW_RULE_SCRATCH && one->measure <= KW_MEASURE_CALL &&
               rules_fit(profile, one->nested) && one->source <= KW_MAX_ARGUMENTS &&
               (one->measure != KW_MEASURE_CALL || one->operand < profile->size);
    }
    return fits;
}

const struct kw_function *kw_profile_find(const struct kw_domain *domain, const char *name)
{
    const struct kw_profile *profile = kw_profile_of(domain);
    size_t low = 0;
    size_t high = profile ? profile->function_count : 0;
    size_t length = strlen(name);
    while (low < high) {
        size_t middle = (low + high) / 2;
        const char *other = (const char *)profile + functions_of(profile)[middle].name;
        int order = memcmp(name, other, kw_length_within(other, length) + 1);
        if (order == 0)
            return &functions_of(profile)[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

size_t kw_measure(struct kw_scope scope, const struct kw_rule *rule)
{
    if (rule->measure == KW_MEASURE_NONE)
        return 0;
    if (rule->measure == KW_MEASURE_PREFIX)
        return ((const size_t *)*kw_place(scope, rule->place))[-1] - rule->operand;
    const uintptr_t *place = kw_place(scope, rule->operand);
    if (rule->measure == KW_MEASURE_INT)
        return *(const uint32_t *)place;
    if (rule->measure == KW_MEASURE_SIZE_AT)
        return *place ? *(const size_t *)*place : 0;
    return *place;
}

size_t kw_scaled(const struct kw_rule *rule, size_t measure)
{
    size_t size;
    if (__builtin_mul_overflow(measure, rule->scale, &size) ||
        __builtin_add_overflow(size, rule->constant, &size))
        return SIZE_MAX;
    return size;
}
