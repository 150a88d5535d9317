/* SPDX-License-Identifier: Apache-2.0 */
/* Grants with the rules of a version 2 profile. */
#include "sdk/abi/grant.h"
#include "sdk/abi/profile.h"
#include "tests/fuzz/monitor/check.h"
#include "tests/fuzz/monitor/grant_model.h"

#include <string.h>

enum { FIELD, FILE_FIELD, STRUCT, ROWS, RULES };
enum {
    SELF,
    LOAD,
    FIELD_END,
    ARGUMENT,
    CALL,
    CALL_END,
    LONG,
    TERMS = LONG + 2 * KW_MAX_TERM_DEPTH + 2
};

struct sample {
    struct kw_grant grant;
    struct kw_grant_domain domain;
    struct sample_profile {
        struct kw_profile header;
        struct kw_function function;
        struct kw_rule rules[RULES];
        struct kw_detail details[RULES];
        struct kw_term terms[TERMS];
        char name[4];
    } profile;
};

#define AT(member) offsetof(struct sample_profile, member)
#define DETAILED(rule) .measure = KW_MEASURE_DETAIL, .operand = AT(details[rule])

/* f(out struct {out its own field, descriptor}, rows f(a) of f(a)) */
static const struct sample good = {
    .grant = {.magic = KW_GRANT_MAGIC,
              .version = KW_GRANT_VERSION,
              .size = sizeof(good),
              .domain_count = 1},
    .domain = {.name = "a", .kind = KW_KIND_CONFINE, .profile = offsetof(struct sample, profile)},
    .profile.header = {sizeof(good.profile), 1, RULES},
    .profile.function = {.name = AT(name), .rules = {STRUCT, 2}},
    .profile.rules[FIELD] = {DETAILED(FIELD), .kind = KW_RULE_OUT},
    .profile.rules[FILE_FIELD] = {DETAILED(FILE_FIELD), .kind = KW_RULE_DESCRIPTOR, .place = 12},
    .profile.rules[STRUCT] = {DETAILED(STRUCT), .kind = KW_RULE_OUT, .constant = 16,
                              .nested = {FIELD, 2}},
    .profile.rules[ROWS] = {DETAILED(ROWS), .kind = KW_RULE_ROWS, .place = 1},
    .profile.details[FIELD] = {.name = AT(name), .size = AT(terms[SELF])},
    .profile.details[FILE_FIELD] = {.name = AT(name)},
    .profile.details[STRUCT] = {.name = AT(name), .flags = KW_DETAIL_STRUCT},
    .profile.details[ROWS] = {.name = AT(name),
                              .size = AT(terms[ARGUMENT]),
                              .count = AT(terms[ARGUMENT])},
    .profile.terms[SELF] = {.kind = KW_TERM_STRUCT},
    .profile.terms[LOAD] = {.kind = KW_TERM_LOAD, .width = -4, .value = 8},
    .profile.terms[ARGUMENT] = {.kind = KW_TERM_ARGUMENT, .width = 8},
    .profile.terms[CALL] = {.kind = KW_TERM_CALL, .width = 4, .count = 1, .value = AT(name)},
    .profile.name = "f",
};

static struct sample changed;
static struct kw_rule *const rules = changed.profile.rules;
static struct kw_detail *const details = changed.profile.details;
static struct kw_term *const terms = changed.profile.terms;

static bool is_damaged(void)
{
    const char *problem = grant_check(&changed, sizeof(changed));
    return problem && strstr(problem, "damaged");
}

#define ACCEPTED(change) CHECK((changed = good, (change), !grant_check(&changed, sizeof(changed))))
#define DAMAGED(change) CHECK((changed = good, (change), is_damaged()))

TEST(details_are_refused_or_can_be_walked_after_any_change_of_one_bit)
{
    CHECK(!grant_check(&good, sizeof(good)));
    size_t refused = 0;
    for (size_t bit = 8 * offsetof(struct sample, profile); bit < 8 * sizeof(good); bit++) {
        changed = good;
        ((uint8_t *)&changed)[bit / 8] ^= 1 << bit % 8;
        refused += is_damaged();
    }
    CHECK(refused > 1000);
}

TEST(details_are_only_for_a_confined_domain_and_for_whole_lists)
{
    DAMAGED(changed.domain.kind = KW_KIND_PROTECT);
    DAMAGED(rules[FIELD].measure = KW_MEASURE_NONE);
    DAMAGED(rules[STRUCT] = ((struct kw_rule){.kind = KW_RULE_HOOK}));
    DAMAGED(rules[ROWS] = ((struct kw_rule){.kind = KW_RULE_HOOK}));
}

TEST(details_and_their_parts_lie_within_the_profile)
{
    DAMAGED(rules[ROWS].operand += 2);
    DAMAGED(rules[ROWS].operand = AT(name));
    DAMAGED(details[ROWS].name = sizeof(good.profile));
    DAMAGED(details[STRUCT].cleanup = sizeof(good.profile));
    DAMAGED(details[ROWS].when = AT(name));
    DAMAGED(terms[CALL].value = -1);
}

TEST(details_have_what_their_kind_needs)
{
    DAMAGED(details[ROWS].count = 0);
    DAMAGED(details[FIELD].size = 0);
    DAMAGED(details[FIELD].flags = 2 * KW_DETAIL_SUFFIX);
    DAMAGED(details[STRUCT].flags = 0);
    DAMAGED(rules[ROWS].kind = KW_RULE_EXIT + 1);
    DAMAGED(rules[ROWS].kind = KW_RULE_STRING);
    DAMAGED(rules[ROWS].place = KW_PLACE_RESULT);
    DAMAGED((rules[ROWS].kind = KW_RULE_STREAM, rules[ROWS].constant = 3));
}

TEST(detailed_structs_hold_their_fields_and_form_no_cycle)
{
    DAMAGED(rules[STRUCT].constant = 15);
    DAMAGED(rules[STRUCT].constant = KW_MAX_DETAILED_SIZE + 1);
    DAMAGED(rules[STRUCT].state = 16);
    DAMAGED(rules[STRUCT].nested.count = 3);
    ACCEPTED((rules[STRUCT].constant = KW_MAX_DETAILED_SIZE, rules[STRUCT].kind = KW_RULE_IN));
    rules[FIELD].kind = KW_RULE_CALLBACK;
    CHECK(is_damaged());
}

static void add_up(size_t count)
{
    for (size_t i = 0; i < 2 * count - 1; i++)
        terms[LONG + i].kind = i < count ? KW_TERM_CONSTANT : KW_TERM_ADD;
    details[ROWS].size = AT(terms[LONG]);
}

TEST(expressions_stay_within_their_stack)
{
    ACCEPTED(add_up(KW_MAX_TERM_DEPTH));
    DAMAGED(add_up(KW_MAX_TERM_DEPTH + 1));
    DAMAGED(terms[CALL].count = 0);
    DAMAGED(terms[CALL].count = 2);
    DAMAGED(details[FIELD].size = AT(terms[LOAD]));
    DAMAGED(details[FIELD].size = AT(terms[FIELD_END]));
}

TEST(expressions_read_only_what_is_there)
{
    DAMAGED(terms[ARGUMENT].value = KW_MAX_ARGUMENTS);
    DAMAGED(terms[LOAD].width = 3);
    DAMAGED(terms[ARGUMENT].kind = KW_TERM_STRUCT);
    DAMAGED(terms[ARGUMENT].kind = KW_TERM_RESULT);
    ACCEPTED((terms[LONG] = (struct kw_term){.kind = KW_TERM_RESULT, .width = 8},
              details[ROWS].upto = AT(terms[LONG])));
}
