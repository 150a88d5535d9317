/* SPDX-License-Identifier: Apache-2.0 */
/* A rule's details, and the numbers that it gives for one call. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_SIZES_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_SIZES_H

#include "sdk/monitor/base/profile.h"

/* In a packed struct, it can have any alignment. */
typedef uintptr_t __attribute__((aligned(1), may_alias)) kw_loose_word;

/* What a rule's names stand for. */
struct kw_values {
    const struct kw_domain *domain;
    const uintptr_t *arguments; /* As the caller passed them. */
    uintptr_t fields;           /* The struct whose field it describes, or 0. */
    uintptr_t result;
};

/* All zero for a rule of version 1. */
static inline const struct kw_detail *kw_detail_of(const struct kw_domain *domain,
                                                   const struct kw_rule *rule)
{
    static const struct kw_detail none;
    return rule->measure == KW_MEASURE_DETAIL
               ? (const void *)((const char *)kw_profile_of(domain) + rule->operand)
               : &none;
}

static inline const char *kw_profile_text(const struct kw_domain *domain, size_t offset)
{
    return offset ? (const char *)kw_profile_of(domain) + offset : "";
}

static inline bool kw_is_struct(const struct kw_domain *domain, const struct kw_rule *rule)
{
    if (rule->measure == KW_MEASURE_DETAIL)
        return kw_detail_of(domain, rule)->flags & KW_DETAIL_STRUCT;
    return rule->nested.count && rule->kind != KW_RULE_CALLBACK;
}

/* The expression at that offset of the profile, or 0 if the offset is. */
int64_t kw_evaluate(const struct kw_values *values, size_t expression);

static inline size_t kw_amount(const struct kw_values *values, size_t expression)
{
    int64_t value = expression ? kw_evaluate(values, expression) : 0;
    return value < 0 ? 0 : (size_t)value;
}

static inline bool kw_applies(const struct kw_values *values, const struct kw_rule *rule)
{
    size_t when = kw_detail_of(values->domain, rule)->when;
    return !when || kw_evaluate(values, when);
}

size_t kw_size_of(const struct kw_values *values, const struct kw_rule *rule);

/* Reads up to 8 bytes that may not be there. Then it gives 0. */
uint64_t kw_peek(uintptr_t address, size_t size);
/* Whether each of the pages can be read. */
bool kw_is_there(struct kw_range bytes);

#endif
