/* SPDX-License-Identifier: Apache-2.0 */
/* Reading a domain's profile, and applying its sizes to a call. Works with any rights. */
#ifndef KEYWALL_MONITOR_BASE_PROFILE_H
#define KEYWALL_MONITOR_BASE_PROFILE_H

#include "sdk/abi/profile.h"
#include "sdk/monitor/base/call.h"
#include "sdk/monitor/base/state.h"

/* What a rule's places refer to: the arguments of a call, or else the fields of a struct. */
struct kw_scope {
    struct kw_call *call;
    char *fields;
};

bool kw_profile_fits(const struct kw_grant *grant, const struct kw_grant_domain *rule);

/* NULL if the domain's libraries have no profile. */
static inline const struct kw_profile *kw_profile_of(const struct kw_domain *domain)
{
    size_t offset = domain->rule->profile;
    return offset ? (const struct kw_profile *)((const char *)kw_fixed.grant + offset) : NULL;
}

static inline const struct kw_rule *kw_rules_of(const struct kw_profile *profile)
{
    const struct kw_function *functions = (const struct kw_function *)(profile + 1);
    return (const struct kw_rule *)(functions + profile->function_count);
}

#define kw_each_rule(rule, domain, rules)                                                          \
    for (const struct kw_rule *                                                                    \
             rule = (rules).count ? kw_rules_of(kw_profile_of(domain)) + (rules).first : NULL,     \
            *rule##_end = (rule) ? (rule) + (rules).count : NULL;                                  \
         (rule) != rule##_end; (rule)++)

/* NULL if the profile doesn't list the name. */
const struct kw_function *kw_profile_find(const struct kw_domain *domain, const char *name);

static inline uintptr_t *kw_place(struct kw_scope scope, size_t place)
{
    if (!scope.call)
        return (uintptr_t *)(scope.fields + place);
    if (place == KW_PLACE_RESULT)
        return scope.call->results;
    return place < KW_CALL_REGISTERS ? &scope.call->registers[place]
                                     : &scope.call->stack[place - KW_CALL_REGISTERS];
}

/* For a measure whose operand is a place. In a packed struct, that can have any alignment. */
static inline size_t kw_operand(struct kw_scope scope, const struct kw_rule *rule)
{
    typedef uint32_t __attribute__((aligned(1))) narrow;
    typedef size_t __attribute__((aligned(1))) wide;
    const void *place = kw_place(scope, rule->operand);
    return rule->measure == KW_MEASURE_INT ? *(const narrow *)place : *(const wide *)place;
}

/* The number that a rule's size starts from. Not for KW_MEASURE_CALL. */
size_t kw_measure(struct kw_scope scope, const struct kw_rule *rule);
/* SIZE_MAX if it overflows. */
size_t kw_scaled(const struct kw_rule *rule, size_t measure);

/* A library may let its caller do without the size of a result. */
static inline bool kw_size_is_unknown(struct kw_scope scope, const struct kw_rule *rule)
{
    return rule->measure == KW_MEASURE_SIZE_AT && !kw_operand(scope, rule);
}

static inline size_t kw_rule_size(struct kw_scope scope, const struct kw_rule *rule)
{
    return kw_scaled(rule, kw_measure(scope, rule));
}

#endif
