/* SPDX-License-Identifier: Apache-2.0 */
/* Goes wherever the monitor would with a grant, in memory that ends where the real thing does. */
#include "tests/fuzz/monitor/grant_model.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/profile.h"
#include "tests/fuzz/monitor/check.h"

#include <stdlib.h>

/* A function's arguments, a struct's fields, a callback's arguments, and again a struct's fields.
 */
#define MAX_DEPTH 4

static volatile size_t sink;
static const size_t numbers[2] = {1, 2};

static void walk_strings(struct kw_strings strings)
{
    const char *text = kw_strings_first(strings);
    for (size_t i = 0; i < strings.count; i++)
        text = kw_strings_next(text);
    sink += (uintptr_t)text;
}

/* ASan sees only an access that is near its block, so each is bounded here too. */
static uintptr_t *place_in(struct kw_scope scope, size_t struct_size, size_t place, size_t width)
{
    CHECK(scope.call ? place < KW_MAX_ARGUMENTS || place == KW_PLACE_RESULT
                     : place + width <= struct_size);
    return kw_place(scope, place);
}

static void measure(struct kw_scope scope, size_t struct_size, const struct kw_rule *rule)
{
    const size_t *pointer = &numbers[1];
    if (rule->measure != KW_MEASURE_NONE && rule->measure != KW_MEASURE_PREFIX) {
        size_t width = rule->measure == KW_MEASURE_INT ? sizeof(uint32_t) : sizeof(pointer);
        memcpy((void *)place_in(scope, struct_size, rule->operand, width), &pointer, width);
    }
    sink += kw_rule_size(scope, rule) + kw_size_is_unknown(scope, rule);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is checked. */
static void walk_rules(const struct kw_domain *domain, struct kw_rules rules, size_t struct_size,
                       unsigned depth)
{
    uintptr_t stack[KW_STACK_WORDS] = {0};
    struct kw_call call = {.stack = stack};
    struct kw_scope scope = {.call = &call};
    if (struct_size)
        scope = (struct kw_scope){.fields = calloc(1, struct_size)};
    kw_each_rule (rule, domain, rules) {
        CHECK(depth <= MAX_DEPTH);
        *place_in(scope, struct_size, rule->place, sizeof(uintptr_t)) = (uintptr_t)&numbers[1];
        if (rule->source && scope.call)
            sink += *place_in(scope, 0, rule->source - 1, 0);
        /* Only the gate of a protect domain's function calls one to learn a size. */
        if (rule->measure == KW_MEASURE_CALL) {
            CHECK(depth == 1 && !kw_is_confined(domain));
            sink += strlen((const char *)kw_profile_of(domain) + rule->operand);
        } else {
            measure(scope, struct_size, rule);
        }
        if (rule->kind == KW_RULE_CALLBACK) {
            /* The callbacks among a callback's arguments are the library's own. */
            if (depth < 3)
                walk_rules(domain, rule->nested, 0, 3);
        } else if (rule->nested.count) {
            size_t size = kw_min(rule->constant, KW_MAX_STRUCT_SIZE);
            CHECK(size && !struct_size);
            CHECK(rule->state >= size || rule->state + sizeof(uintptr_t) <= size);
            CHECK(rule->state >= size || rule->state % sizeof(uintptr_t) == 0);
            walk_rules(domain, rule->nested, size, depth + 1);
        }
    }
    free(scope.fields);
}

static void run_expression(const char *profile, size_t offset, size_t struct_size)
{
    if (!offset)
        return;
    size_t depth = 0;
    for (const struct kw_term *term = (const void *)(profile + offset); term->kind; term++) {
        size_t taken = term->kind == KW_TERM_CHOOSE ? 3
                       : term->kind >= KW_TERM_ADD  ? 2
                       : term->kind == KW_TERM_CALL ? term->count
                                                    : term->kind >= KW_TERM_LOAD;
        CHECK(term->kind <= KW_TERM_CHOOSE && taken <= depth && taken <= KW_CALL_REGISTERS);
        depth = depth - taken + 1;
        CHECK(depth <= KW_MAX_TERM_DEPTH);
        CHECK(term->kind != KW_TERM_STRUCT || struct_size);
        if (term->kind == KW_TERM_ARGUMENT)
            CHECK(term->value >= 0 && term->value < KW_MAX_ARGUMENTS);
        if (term->kind == KW_TERM_CALL)
            sink += strlen(profile + term->value);
        if (term->kind >= KW_TERM_ARGUMENT && term->kind <= KW_TERM_CALL &&
            term->kind != KW_TERM_STRUCT)
            CHECK(abs(term->width) <= 8 && __builtin_popcount(abs(term->width)) == 1);
    }
    CHECK(depth == 1);
}

/* Lists are shared, so the ways through them can be too many to take. */
static size_t steps_left;

/* NOLINTNEXTLINE(misc-no-recursion): each list comes before the rule that leads to it. */
static void walk_detailed(const struct kw_domain *domain, struct kw_rules rules, size_t struct_size)
{
    const char *profile = (const char *)kw_profile_of(domain);
    kw_each_rule (rule, domain, rules) {
        if (!steps_left)
            return;
        steps_left--;
        CHECK(kw_is_confined(domain) && rule->measure == KW_MEASURE_DETAIL);
        CHECK(rule->kind >= KW_RULE_CALLBACK && rule->kind <= KW_RULE_EXIT);
        size_t width = rule->kind == KW_RULE_DESCRIPTOR ? sizeof(int) : sizeof(void *);
        CHECK(struct_size ? rule->place + width <= struct_size && rule->place % width == 0
                          : rule->place < KW_MAX_ARGUMENTS || rule->place == KW_PLACE_RESULT);
        const struct kw_detail *detail = (const void *)(profile + rule->operand);
        sink += strlen(profile + detail->name) + strlen(profile + detail->cleanup);
        const __u32 expressions[] = {detail->when, detail->size, detail->count,
                                     detail->from, detail->upto, detail->owner};
        for (size_t i = 0; i < sizeof(expressions) / sizeof(*expressions); i++)
            run_expression(profile, expressions[i], struct_size);

        size_t size = detail->flags & KW_DETAIL_STRUCT ? rule->constant : 0;
        CHECK(size <= KW_MAX_DETAILED_SIZE);
        CHECK(!size || rule->state >= KW_STATE_IN_PLACE || rule->state + sizeof(void *) <= size);
        CHECK(!rule->nested.count || size || rule->kind == KW_RULE_CALLBACK);
        CHECK(kw_rules_of(kw_profile_of(domain)) + rule->nested.first + rule->nested.count <= rule);
        walk_detailed(domain, rule->nested, size);
    }
}

static void walk_profile(const struct kw_domain *domain)
{
    const struct kw_profile *profile = kw_profile_of(domain);
    sink += (uintptr_t)kw_profile_find(domain, "");
    for (size_t i = 0; profile && i < profile->function_count; i++) {
        const struct kw_function *function = (const struct kw_function *)(profile + 1) + i;
        const char *name = (const char *)profile + function->name;
        const struct kw_function *found = kw_profile_find(domain, name);
        CHECK(found == function);
        steps_left = 1000;
        if (function->rules.count &&
            kw_rules_of(profile)[function->rules.first].measure == KW_MEASURE_DETAIL)
            walk_detailed(domain, function->rules, 0);
        else
            walk_rules(domain, function->rules, 0, 1);
    }
}

static void walk(const struct kw_grant *grant)
{
    kw_fixed.grant = grant;
    CHECK(strlen(grant->policy) < KW_NAME_SIZE && grant->domain_count <= KW_MAX_DOMAINS);
    CHECK(!kw_grant_names_program((struct kw_file_id){0, UINT64_MAX}));
    walk_strings(grant->report_socket);
    walk_strings(grant->tally_file);
    for (size_t i = 0; i < grant->domain_count; i++) {
        const struct kw_domain domain = {.rule = &kw_grant_domains(grant)[i]};
        CHECK(strlen(domain.rule->name) < KW_NAME_SIZE);
        walk_strings(domain.rule->libraries);
        walk_strings(domain.rule->shared_file);
        walk_strings(domain.rule->tls_keys);
        /* The TLS provider is found beside the domain's first library. */
        CHECK(domain.rule->kind != KW_KIND_TLS_KEYS || domain.rule->libraries.count);
        walk_profile(&domain);
    }
}

const char *grant_check(const void *bytes, size_t size)
{
    struct kw_grant *grant = memcpy(malloc(size), bytes, size);
    const char *problem = kw_grant_problem(grant, size);
    if (!problem)
        walk(grant);
    free(grant);
    return problem;
}
