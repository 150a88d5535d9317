/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/profile.h"

#include "sdk/monitor/base/string.h"

static const struct kw_function *functions_of(const struct kw_profile *profile)
{
    return (const struct kw_function *)(profile + 1);
}

static const char *name_of(const struct kw_profile *profile, size_t function)
{
    return (const char *)profile + functions_of(profile)[function].name;
}

static int compare(const char *a, const char *b)
{
    return memcmp(a, b, kw_length_within(b, strlen(a)) + 1);
}

/* What a list of rules describes. */
struct subject {
    size_t struct_size; /* 0 for the arguments of a call. */
    bool can_call;      /* A size may come from a function. */
};

static bool has_place(struct subject subject, size_t place, size_t width)
{
    if (!subject.struct_size)
        return place < KW_MAX_ARGUMENTS || place == KW_PLACE_RESULT;
    return place + width <= subject.struct_size;
}

static bool has_pointer(struct subject subject, size_t place)
{
    return has_place(subject, place, sizeof(void *)) &&
           (!subject.struct_size || place % sizeof(void *) == 0);
}

static bool measure_fits(const struct kw_profile *profile, const struct kw_rule *rule,
                         struct subject subject)
{
    switch (rule->measure) {
    case KW_MEASURE_NONE:
    case KW_MEASURE_PREFIX:
        return true;
    case KW_MEASURE_INT:
        return has_place(subject, rule->operand, sizeof(uint32_t));
    case KW_MEASURE_SIZE:
    case KW_MEASURE_SIZE_AT:
        return has_place(subject, rule->operand, sizeof(size_t));
    case KW_MEASURE_CALL:
        return subject.can_call && rule->operand < profile->size;
    default:
        return false;
    }
}

static bool is_struct(const struct kw_rule *rule)
{
    return rule->nested.count && rule->kind != KW_RULE_CALLBACK;
}

static bool rules_fit(const struct kw_profile *profile, struct kw_rules rules,
                      struct subject subject)
{
    bool fits = (size_t)rules.first + rules.count <= profile->rule_count;
    for (size_t i = 0; fits && i < rules.count; i++) {
        const struct kw_rule *rule = &kw_rules_of(profile)[rules.first + i];
        fits = has_pointer(subject, rule->place) && measure_fits(profile, rule, subject) &&
               !(subject.struct_size && is_struct(rule));
    }
    return fits;
}

static bool nested_rules_fit(const struct kw_profile *profile, const struct kw_rule *rule)
{
    struct subject subject = {0};
    if (is_struct(rule)) {
        subject.struct_size = rule->constant;
        if (!rule->constant || rule->constant > KW_MAX_STRUCT_SIZE ||
            (rule->state < KW_STATE_NONE && !has_pointer(subject, rule->state)))
            return false;
    }
    return rules_fit(profile, rule->nested, subject);
}

bool kw_profile_fits(const struct kw_grant *grant, const struct kw_grant_domain *rule)
{
    if (!rule->profile)
        return true;
    if (rule->profile % sizeof(__u32) || rule->profile > grant->size - sizeof(struct kw_profile))
        return false;
    const struct kw_profile *profile = (const void *)((const char *)grant + rule->profile);
    size_t tables = sizeof(*profile) + profile->function_count * sizeof(struct kw_function) +
                    profile->rule_count * sizeof(struct kw_rule);
    bool fits = profile->size <= grant->size - rule->profile && tables < profile->size &&
                !((const char *)profile)[profile->size - 1];
    const struct subject arguments = {.can_call = rule->kind != KW_KIND_CONFINE};
    for (size_t i = 0; fits && i < profile->function_count; i++) {
        const struct kw_function *function = &functions_of(profile)[i];
        fits = function->name < profile->size && rules_fit(profile, function->rules, arguments) &&
               (!i || compare(name_of(profile, i - 1), name_of(profile, i)) < 0);
    }
    for (size_t i = 0; fits && i < profile->rule_count; i++) {
        const struct kw_rule *one = &kw_rules_of(profile)[i];
        fits = one->kind <= KW_RULE_SCRATCH && one->source <= KW_MAX_ARGUMENTS &&
               nested_rules_fit(profile, one);
    }
    return fits;
}

const struct kw_function *kw_profile_find(const struct kw_domain *domain, const char *name)
{
    const struct kw_profile *profile = kw_profile_of(domain);
    size_t low = 0;
    size_t high = profile ? profile->function_count : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = compare(name, name_of(profile, middle));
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
    size_t operand = kw_operand(scope, rule);
    return rule->measure == KW_MEASURE_SIZE_AT && operand ? *(const size_t *)operand : operand;
}

size_t kw_scaled(const struct kw_rule *rule, size_t measure)
{
    size_t size;
    if (__builtin_mul_overflow(measure, rule->scale, &size) ||
        __builtin_add_overflow(size, rule->constant, &size))
        return SIZE_MAX;
    return size;
}
