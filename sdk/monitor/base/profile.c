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
    bool is_detailed;   /* Either all have details, or none. */
    bool is_uncopied;   /* An "in" struct that is too large for a copy with other callbacks. */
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

static size_t tables_size(const struct kw_profile *profile)
{
    return sizeof(*profile) + profile->function_count * sizeof(struct kw_function) +
           profile->rule_count * sizeof(struct kw_rule);
}

/* NULL unless a detail or a term of that size can be at the offset. */
static const void *record_at(const struct kw_profile *profile, size_t offset, size_t size)
{
    if (offset % sizeof(__u32) || offset < tables_size(profile) || offset + size > profile->size)
        return NULL;
    return (const char *)profile + offset;
}

/* How many numbers it takes from the stack, or -1 if it is malformed or has no place here. */
static int operands_of(const struct kw_profile *profile, const struct kw_term *term,
                       struct subject subject, bool has_result)
{
    int bytes = term->width < 0 ? -term->width : term->width;
    bool has_width = bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
    switch (term->kind) {
    case KW_TERM_CONSTANT:
        return 0;
    case KW_TERM_ARGUMENT:
        return has_width && (__u32)term->value < KW_MAX_ARGUMENTS ? 0 : -1;
    case KW_TERM_RESULT:
        return has_width && has_result ? 0 : -1;
    case KW_TERM_STRUCT:
        return subject.struct_size ? 0 : -1;
    case KW_TERM_LOAD:
        return has_width ? 1 : -1;
    case KW_TERM_CALL:
        if (!has_width || term->count > KW_CALL_REGISTERS || (__u32)term->value >= profile->size)
            return -1;
        return term->count;
    case KW_TERM_REMEMBERED:
        return 1;
    case KW_TERM_CHOOSE:
        return 3;
    default:
        return term->kind >= KW_TERM_ADD && term->kind <= KW_TERM_LESS ? 2 : -1;
    }
}

static bool expression_fits(const struct kw_profile *profile, size_t offset, struct subject subject,
                            bool has_result)
{
    if (!offset)
        return true;
    for (int depth = 0; depth <= KW_MAX_TERM_DEPTH; offset += sizeof(struct kw_term)) {
        const struct kw_term *term = record_at(profile, offset, sizeof(*term));
        if (!term || term->kind == KW_TERM_END)
            return term && depth == 1;
        int operands = operands_of(profile, term, subject, has_result);
        if (operands < 0 || operands > depth)
            return false;
        depth += 1 - operands;
    }
    return false;
}

static bool detail_fits(const struct kw_profile *profile, const struct kw_rule *rule,
                        const struct kw_detail *detail, struct subject subject)
{
    return detail->flags < 2 * KW_DETAIL_SUFFIX && detail->name && detail->name < profile->size &&
           detail->cleanup < profile->size &&
           expression_fits(profile, detail->when, subject, false) &&
           expression_fits(profile, detail->size, subject, rule->kind == KW_RULE_REMEMBER) &&
           expression_fits(profile, detail->count, subject, false) &&
           expression_fits(profile, detail->from, subject, false) &&
           expression_fits(profile, detail->upto, subject, true) &&
           expression_fits(profile, detail->owner, subject, true);
}

/* Whether it has what its kind needs, and can stand at its place. */
static bool detailed_rule_fits(const struct kw_profile *profile, const struct kw_rule *rule,
                               struct subject subject)
{
    const struct kw_detail *detail = record_at(profile, rule->operand, sizeof(*detail));
    if (rule->measure != KW_MEASURE_DETAIL || !detail ||
        !detail_fits(profile, rule, detail, subject))
        return false;
    if (rule->place == KW_PLACE_RESULT)
        return !subject.struct_size && (rule->kind == KW_RULE_CALLBACK ||
                                        (detail->size && (rule->kind == KW_RULE_SCRATCH ||
                                                          rule->kind == KW_RULE_REMEMBER)));
    if (rule->kind == KW_RULE_DESCRIPTOR)
        return has_place(subject, rule->place, sizeof(int)) &&
               (!subject.struct_size || rule->place % sizeof(int) == 0);
    if (!has_pointer(subject, rule->place))
        return false;
    switch (rule->kind) {
    case KW_RULE_CALLBACK:
    case KW_RULE_HOOK:
        return !subject.is_uncopied;
    case KW_RULE_FIXED:
        return subject.struct_size;
    case KW_RULE_IN:
    case KW_RULE_OUT:
        return detail->size || detail->flags & KW_DETAIL_STRUCT;
    case KW_RULE_ROWS:
        return detail->size && detail->count;
    case KW_RULE_SCRATCH:
    case KW_RULE_REMEMBER:
        return detail->size;
    case KW_RULE_STREAM:
        return rule->constant <= 2;
    default:
        return rule->kind == KW_RULE_PATH || rule->kind == KW_RULE_ENDS ||
               rule->kind == KW_RULE_EXIT;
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
        if (subject.is_detailed)
            fits = detailed_rule_fits(profile, rule, subject);
        else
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

/* The rules that it leads to come before it, so every walk ends. */
static bool detailed_nesting_fits(const struct kw_profile *profile, size_t index)
{
    const struct kw_rule *rule = &kw_rules_of(profile)[index];
    const struct kw_detail *detail = record_at(profile, rule->operand, sizeof(*detail));
    if (!detail || (size_t)rule->nested.first + rule->nested.count > index)
        return false;
    struct subject subject = {.is_detailed = true};
    if (detail->flags & KW_DETAIL_STRUCT) {
        subject.struct_size = rule->constant;
        subject.is_uncopied = rule->kind == KW_RULE_IN && rule->constant > KW_MAX_STRUCT_SIZE;
        if ((rule->kind != KW_RULE_IN && rule->kind != KW_RULE_OUT) || !rule->constant ||
            rule->constant > KW_MAX_DETAILED_SIZE ||
            (rule->state < KW_STATE_IN_PLACE && !has_pointer(subject, rule->state)))
            return false;
    } else if (is_struct(rule)) {
        return false;
    }
    return rules_fit(profile, rule->nested, subject);
}

static bool starts_with_detail(const struct kw_profile *profile, struct kw_rules rules)
{
    return rules.count && rules.first < profile->rule_count &&
           kw_rules_of(profile)[rules.first].measure == KW_MEASURE_DETAIL;
}

static bool blind_rules_fit(const struct kw_profile *profile, struct kw_rules rules,
                            size_t struct_size)
{
    struct subject subject = {.struct_size = struct_size};
    struct subject element = {.struct_size = 1};
    bool fits = (size_t)rules.first + rules.count <= profile->rule_count;
    for (size_t i = 0; fits && i < rules.count; i++) {
        const struct kw_rule *rule = &kw_rules_of(profile)[rules.first + i];
        const struct kw_detail *detail = record_at(profile, rule->operand, sizeof(*detail));
        bool is_number = rule->kind == KW_RULE_NUMBER || rule->kind == KW_RULE_FLOAT;
        if (rule->measure != KW_MEASURE_DETAIL || !detail || detail->name >= profile->size ||
            detail->cleanup >= profile->size)
            return false;
        const __u32 expressions[] = {detail->when, detail->size, detail->count, detail->upto,
                                     detail->expected};
        for (size_t k = 0; k < KW_COUNT(expressions); k++)
            fits &= expression_fits(profile, expressions[k], subject, true);
        fits &= expression_fits(profile, detail->from, element, true) &&
                has_place(subject, rule->place, is_number ? rule->constant : sizeof(void *)) &&
                (!is_number ||
                 (rule->constant && (struct_size || rule->constant <= 2 * sizeof(void *)))) &&
                (rule->kind != KW_RULE_FLOAT || (!struct_size && rule->place < 8)) &&
                (rule->kind != KW_RULE_CONTEXT || rule->constant < 2) &&
                rule->source <= KW_MAX_ARGUMENTS;
    }
    return fits;
}

static bool blind_profile_fits(const struct kw_profile *profile)
{
    bool fits = true;
    for (size_t i = 0; fits && i < profile->function_count; i++) {
        const struct kw_function *function = &functions_of(profile)[i];
        fits = function->name < profile->size && blind_rules_fit(profile, function->rules, 0) &&
               (!i || compare(name_of(profile, i - 1), name_of(profile, i)) < 0);
    }
    for (size_t i = 0; fits && i < profile->rule_count; i++) {
        const struct kw_rule *rule = &kw_rules_of(profile)[i];
        const struct kw_detail *detail = record_at(profile, rule->operand, sizeof(*detail));
        bool is_struct = detail && (detail->flags & KW_DETAIL_STRUCT);
        fits = (size_t)rule->nested.first + rule->nested.count <= i &&
               (!is_struct || (rule->constant && rule->constant <= KW_MAX_DETAILED_SIZE)) &&
               blind_rules_fit(profile, rule->nested, is_struct ? rule->constant : 0);
    }
    return fits;
}

bool kw_profile_fits(const struct kw_grant *grant, const struct kw_grant_domain *rule)
{
    if (!rule->profile)
        return true;
    if (rule->profile % sizeof(__u32) || rule->profile > grant->size - sizeof(struct kw_profile))
        return false;
    const struct kw_profile *profile = (const void *)((const char *)grant + rule->profile);
    bool fits = profile->size <= grant->size - rule->profile &&
                tables_size(profile) < profile->size && !((const char *)profile)[profile->size - 1];
    const bool is_confined = rule->kind == KW_KIND_CONFINE;
    if (is_confined && (rule->flags & KW_DOMAIN_BLIND))
        return fits && blind_profile_fits(profile);
    for (size_t i = 0; fits && i < profile->function_count; i++) {
        const struct kw_function *function = &functions_of(profile)[i];
        const struct subject arguments = {
            .can_call = !is_confined, .is_detailed = starts_with_detail(profile, function->rules)};
        fits = function->name < profile->size && rules_fit(profile, function->rules, arguments) &&
               (!i || compare(name_of(profile, i - 1), name_of(profile, i)) < 0);
    }
    for (size_t i = 0; fits && i < profile->rule_count; i++) {
        const struct kw_rule *one = &kw_rules_of(profile)[i];
        if (one->source > KW_MAX_ARGUMENTS)
            fits = false;
        else if (one->measure == KW_MEASURE_DETAIL)
            fits = is_confined && one->kind <= KW_RULE_EXIT && detailed_nesting_fits(profile, i);
        else
            fits = one->kind <= KW_RULE_SCRATCH && nested_rules_fit(profile, one);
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
