/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/abi/grant.h"
#include "sdk/abi/profile.h"
#include "tests/fuzz/monitor/check.h"
#include "tests/fuzz/monitor/grant_model.h"

#include <string.h>

enum { STREAM, RESULT, BUFFER, CALLBACK, TEXT, RULES };

struct sample {
    struct kw_grant grant;
    struct kw_grant_domain domain;
    struct sample_profile {
        struct kw_profile header;
        struct kw_function functions[2];
        struct kw_rule rules[RULES];
        char names[8];
    } profile;
    char library[8];
};

#define NAMES offsetof(struct sample_profile, names)

/* f(out struct {out size(8), callback(string)}) returns "in g()". */
static const struct sample good = {
    .grant = {.magic = KW_GRANT_MAGIC,
              .version = KW_GRANT_VERSION,
              .size = sizeof(good),
              .domain_count = 1},
    .domain = {.name = "a",
               .kind = KW_KIND_PROTECT,
               .libraries = {offsetof(struct sample, library), 1},
               .profile = offsetof(struct sample, profile)},
    .profile.header = {sizeof(good.profile), 2, RULES},
    .profile.functions = {{.name = NAMES, .rules = {STREAM, 2}}, {.name = NAMES + 2}},
    .profile.rules[STREAM] = {.kind = KW_RULE_OUT, .constant = 28, .nested = {BUFFER, 2}},
    .profile.rules[RESULT] = {.place = KW_PLACE_RESULT,
                              .kind = KW_RULE_IN,
                              .measure = KW_MEASURE_CALL,
                              .operand = NAMES + 2},
    .profile.rules[BUFFER] = {.kind = KW_RULE_OUT, .measure = KW_MEASURE_SIZE, .operand = 8},
    .profile.rules[CALLBACK] = {.place = 16, .kind = KW_RULE_CALLBACK, .nested = {TEXT, 1}},
    .profile.rules[TEXT] = {.place = KW_MAX_ARGUMENTS - 1, .kind = KW_RULE_STRING},
    .profile.names = "f\0g",
    .library = "libz.so",
};

static struct sample changed;
static struct kw_rule *const rules = changed.profile.rules;

static bool says(const char *text)
{
    const char *problem = grant_check(&changed, sizeof(changed));
    return problem ? text && strstr(problem, text) : !text;
}

#define AFTER(change, text) CHECK((changed = good, (change), says(text)))
#define DAMAGED(change) AFTER(change, "damaged")

TEST(grant_is_accepted_only_whole)
{
    CHECK(!grant_check(&good, sizeof(good)));
    for (size_t size = 0; size < sizeof(good); size++) {
        changed = good;
        changed.grant.size = (uint32_t)size;
        CHECK(grant_check(&good, size) && grant_check(&changed, size));
    }
}

TEST(grant_is_refused_or_can_be_walked_after_any_change_of_one_bit)
{
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * sizeof(good); bit++) {
        changed = good;
        ((uint8_t *)&changed)[bit / 8] ^= 1 << bit % 8;
        refused += !says(NULL);
    }
    CHECK(refused > 500);
}

TEST(grant_of_a_later_release_is_refused_as_such)
{
    AFTER(changed.grant.version++, "another release");
    AFTER(changed.grant.flags = 1U << 31, "can't enforce");
    AFTER(changed.domain.kind = KW_KIND_SDK + 1, "can't enforce");
}

TEST(grant_strings_end_within_it)
{
    DAMAGED(changed.library[7] = 'x');
    DAMAGED(changed.domain.libraries.count = 2);
    DAMAGED(changed.grant.programs = ((struct kw_strings){UINT32_MAX, 1}));
    DAMAGED(memset(changed.domain.name, 'x', KW_NAME_SIZE));
    DAMAGED(changed.profile.names[7] = 'x');
}

TEST(grant_for_tls_keys_names_a_library)
{
    AFTER(changed.domain.kind = KW_KIND_TLS_KEYS, NULL);
    DAMAGED((changed.domain.kind = KW_KIND_TLS_KEYS, changed.domain.libraries.count = 0));
}

TEST(grant_rules_stay_within_the_call)
{
    DAMAGED(rules[STREAM].place = KW_MAX_ARGUMENTS);
    DAMAGED(rules[TEXT].place = KW_MAX_ARGUMENTS);
    DAMAGED((rules[TEXT].measure = KW_MEASURE_INT, rules[TEXT].operand = KW_MAX_ARGUMENTS));
}

TEST(grant_rules_stay_within_the_struct)
{
    DAMAGED(rules[CALLBACK].place = 24);
    DAMAGED(rules[CALLBACK].place = 12);
    DAMAGED(rules[CALLBACK].place = KW_PLACE_RESULT);
    DAMAGED(rules[BUFFER].operand = 21);
    DAMAGED(rules[STREAM].constant = KW_MAX_STRUCT_SIZE + 8);
    DAMAGED(rules[STREAM].state = 24);
    AFTER((rules[BUFFER].measure = KW_MEASURE_INT, rules[BUFFER].operand = 24), NULL);
}

TEST(grant_may_take_a_size_from_a_packed_field)
{
    for (int measure = KW_MEASURE_INT; measure <= KW_MEASURE_SIZE_AT; measure++)
        AFTER((rules[BUFFER].measure = measure, rules[BUFFER].operand = 9), NULL);
}

TEST(grant_structs_hold_no_structs)
{
    DAMAGED((rules[BUFFER].constant = 28, rules[BUFFER].nested = (struct kw_rules){BUFFER, 1}));
}

TEST(grant_calls_a_function_for_a_size_only_where_a_gate_would)
{
    DAMAGED(changed.domain.kind = KW_KIND_CONFINE);
    DAMAGED((rules[BUFFER].measure = KW_MEASURE_CALL, rules[BUFFER].operand = NAMES));
    DAMAGED((rules[TEXT].measure = KW_MEASURE_CALL, rules[TEXT].operand = NAMES));
}

/* The search would miss a function, which would then run without its rules. */
TEST(grant_functions_are_in_order)
{
    DAMAGED(changed.profile.names[0] = 'h');
    DAMAGED(changed.profile.names[0] = 'g');
}
