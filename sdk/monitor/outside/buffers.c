/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/buffers.h"

#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/callbacks.h"
#include "sdk/monitor/inside/chores.h"
#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/inside/loans.h"
#include "sdk/monitor/inside/mirror.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/inside/shared_structs.h"
#include "sdk/monitor/lookup/mirror.h"
#include "sdk/monitor/outside/chores.h"
#include "sdk/monitor/outside/confine.h"
#include "sdk/monitor/outside/copies.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

/*
 * For each function, a bit for each copy whose cursor has been seen to advance. Until then the
 * library may as well keep its position in another field, so the whole buffer is compared.
 */
static KW_PLAIN struct cursors {
    uintptr_t function; /* A detour's number can pass to another. */
    uint32_t advancing;
} cursors[KW_MAX_ENTRIES];
_Static_assert(KW_MAX_COPIES <= 32, "a bit for each");

static uint32_t *cursors_of(const struct kw_copies *copies)
{
    struct cursors *known = &cursors[copies->detour - kw_detours];
    if (known->function != copies->detour->target)
        *known = (struct cursors){copies->detour->target, 0};
    return &known->advancing;
}

/* A buffer whose size is a field of its struct. */
static bool is_cursor(const struct kw_rule *field)
{
    return field && field->measure != KW_MEASURE_NONE;
}

static void add_buffer(struct kw_copies *copies, const struct kw_rule *argument,
                       const struct kw_rule *field, struct kw_scope scope)
{
    const struct kw_rule *rule = field ? field : argument;
    struct kw_range bytes = {*kw_place(scope, rule->place), kw_rule_size(scope, rule)};
    bool is_sure = is_cursor(field) && rule->kind == KW_RULE_OUT &&
                   (*cursors_of(copies) >> copies->count & 1 || kw_is_overstated(bytes));
    kw_copies_add(copies, (struct kw_copy){
                              .argument = argument,
                              .field = field,
                              .original = bytes,
                              .is_written = rule->kind == KW_RULE_OUT,
                              .has_sure_cursor = is_sure,
                          });
}

/* Its fields' copies follow its own. */
static void add_struct(struct kw_copies *copies, const struct kw_rule *rule, uintptr_t start)
{
    struct kw_range bytes = {start, kw_min(rule->constant, KW_MAX_STRUCT_SIZE)};
    const struct kw_copy *copy = kw_copies_add(
        copies, (struct kw_copy){
                    .argument = rule, .original = bytes, .is_written = true, .is_struct = true});
    static const char none[KW_MAX_STRUCT_SIZE];
    struct kw_scope scope = {.fields = start ? copy->before : (char *)none};
    kw_each_rule (field, copies->detour->domain, rule->nested) {
        if (field->kind == KW_RULE_IN || field->kind == KW_RULE_OUT)
            add_buffer(copies, rule, field, scope);
    }
}

#define each_field(buffer, copies, copy)                                                           \
    for (const struct kw_copy *buffer = (copy) + 1;                                                \
         (buffer) < (copies)->all + (copies)->count && (buffer)->field; (buffer)++)

/* An argument that leads into the mirror becomes its original again. */
static uintptr_t accept_copy(const struct kw_domain *domain, const struct kw_rule *rule,
                             struct kw_scope scope)
{
    uintptr_t given = *kw_place(scope, rule->place);
    uintptr_t original = kw_original_of(domain, given);
    if (original != given && rule->kind == KW_RULE_OWN)
        kw_chore(domain, KW_CHORE_TAKE_BACK, original, kw_rule_size(scope, rule));
    return original;
}

static void collect(struct kw_copies *copies, struct kw_scope scope)
{
    const struct kw_domain *domain = copies->detour->domain;
    kw_structs_copy(domain, copies->detour->rules, scope);
    kw_callbacks_divert(domain, copies->detour->rules, scope);
    kw_each_rule (rule, domain, copies->detour->rules) {
        uintptr_t *place = kw_place(scope, rule->place);
        if (rule->place == KW_PLACE_RESULT || rule->kind < KW_RULE_IN)
            continue;
        if (rule->kind != KW_RULE_OUT)
            *place = kw_callbacks_divert_copy(domain, rule, accept_copy(domain, rule, scope));
        if (rule->kind == KW_RULE_OUT && rule->nested.count)
            add_struct(copies, rule, *place);
        else if (rule->kind <= KW_RULE_OUT && !rule->nested.count)
            add_buffer(copies, rule, NULL, scope);
    }
}

static uintptr_t *twin_of(const struct kw_copies *copies, const struct kw_copy *copy)
{
    return kw_note(copies->detour->domain, KW_NOTE_TWIN, copy->original.start, copy->original.size);
}

/* Those that the library has pointed into the struct itself, and the program has left alone. */
static void keep_inner_pointers(struct kw_range original, uintptr_t twin, char *fields)
{
    for (size_t at = -twin % sizeof(uintptr_t); at + sizeof(uintptr_t) <= original.size;
         at += sizeof(uintptr_t)) {
        uintptr_t kept = *(const uintptr_t *)(twin + at);
        uintptr_t *place = (uintptr_t *)(fields + at);
        if (kept - twin <= original.size && *place - original.start == kept - twin)
            *place = kept;
    }
}

static void lend_struct(struct kw_copies *copies, struct kw_copy *copy)
{
    char fields[KW_MAX_STRUCT_SIZE];
    struct kw_scope scope = {.fields = memcpy(fields, copy->before, copy->original.size)};
    kw_callbacks_divert(copies->detour->domain, copy->argument->nested, scope);
    each_field (buffer, copies, copy)
        *kw_place(scope, buffer->field->place) = buffer->start;
    uintptr_t *twin = twin_of(copies, copy);
    if (*twin)
        keep_inner_pointers(copy->original, kw_copy_in_block(*twin, copy->original.start), fields);
    *twin = kw_copy_struct(copies, copy, fields, *twin);
}

/* A call from a callback may have the same struct. It then takes that as lent anew. */
static bool update_outer_calls(const struct kw_copies *copies, const struct kw_copy *copy)
{
    bool found = false;
    for (struct kw_crossing *outer = kw_local.crossing; outer; outer = outer->outer) {
        bool is_alike = outer->copies && outer->domain == copies->detour->domain;
        for (size_t i = 0; is_alike && i < outer->copies->count; i++) {
            const struct kw_copy *other = &outer->copies->all[i];
            if (other->is_struct && other->start == copy->start) {
                memcpy(other->before, (const void *)copy->original.start, copy->original.size);
                found = true;
            }
        }
    }
    return found;
}

/* A library may remember where a struct is, so its twin stays for as long as it is in use. */
static void retire_twin(struct kw_copies *copies, const struct kw_copy *copy)
{
    struct kw_scope scope = {.fields = (char *)copy->original.start};
    size_t state = copy->argument->state;
    if (state == KW_STATE_UNKNOWN || (state < copy->original.size && *kw_place(scope, state)))
        return;
    uintptr_t *twin = twin_of(copies, copy);
    if (*twin)
        kw_copies_free_later(copies, *twin);
    kw_note_drop(twin);
}

/* Data could hold any bytes, so addresses are looked for only in an object of a fixed size. */
static void return_buffer(const struct kw_copies *copies, const struct kw_copy *copy)
{
    char bytes[KW_MAX_STRUCT_SIZE];
    const struct kw_rule *rule = copy->field ? copy->field : copy->argument;
    if (rule->measure != KW_MEASURE_NONE || copy->original.size > sizeof(bytes)) {
        kw_copy_give_back(copy, (const char *)copy->start);
        return;
    }
    memcpy(bytes, (const void *)copy->start, copy->original.size);
    kw_copy_translate_words(copies, copy, bytes);
    kw_copy_give_back(copy, bytes);
}

/* Leaves the field pointing into the program's buffer, with no more room than that has. */
static void return_field(const struct kw_copies *copies, const struct kw_copy *copy,
                         struct kw_scope scope)
{
    uintptr_t *place = kw_place(scope, copy->field->place);
    size_t size = copy->original.size;
    size_t passed = *place - copy->start;
    bool cursor = is_cursor(copy->field);
    if (cursor ? passed > size || kw_rule_size(scope, copy->field) > size - passed : passed)
        kw_copy_reject(copies, copy, "moved a pointer out of its buffer",
                       "if it may, give the profile's rule the field that holds the size");
    *place = copy->original.start + passed;
    if (!copy->is_written || !copy->original.start)
        return;
    if (!copy->before) {
        memcpy((void *)copy->original.start, (const void *)copy->start, passed);
        return;
    }
    return_buffer(copies, copy);
    if (passed)
        __atomic_or_fetch(cursors_of(copies), 1U << (copy - copies->all), __ATOMIC_RELAXED);
}

static void return_struct(struct kw_copies *copies, const struct kw_copy *copy)
{
    char fields[KW_MAX_STRUCT_SIZE];
    struct kw_scope lent = {.fields = copy->before};
    struct kw_scope scope = {.fields =
                                 memcpy(fields, (const void *)copy->start, copy->original.size)};
    each_field (buffer, copies, copy)
        return_field(copies, buffer, scope);
    kw_each_rule (field, copies->detour->domain, copy->argument->nested) {
        uintptr_t *place = kw_place(scope, field->place);
        uintptr_t before = *kw_place(lent, field->place);
        if (field->kind == KW_RULE_HOOK)
            kw_hook_restore(copies->detour->domain, field, place, before);
        else if (field->kind == KW_RULE_CALLBACK)
            *place = before;
        else if (field->kind == KW_RULE_FIXED && *place != before)
            kw_copy_reject(copies, &(struct kw_copy){.argument = copy->argument, .field = field},
                           "changed a fixed field", "if it may, change the profile's rule");
    }
    kw_copy_translate_words(copies, copy, fields);
    kw_copy_give_back(copy, fields);
    if (!update_outer_calls(copies, copy))
        retire_twin(copies, copy);
}

static void return_result(const struct kw_detour *detour, const struct kw_rule *rule,
                          struct kw_scope scope)
{
    uintptr_t *result = scope.call->results;
    struct kw_range bytes = {*result, kw_rule_size(scope, rule)};
    struct kw_violation violation = {.cause = KW_CAUSE_GATE,
                                     .domain = detour->domain,
                                     .code = detour->target,
                                     .detail = detour->name};
    if (!kw_mirror_of(detour->domain, bytes))
        kw_fault(&violation,
                 "was stopped, since %s in confined domain \"%s\" returned the program's own "
                 "memory for it to write,",
                 detour->name, detour->domain->rule->name);
    if (!kw_size_is_unknown(scope, rule))
        *result = kw_publish_result(detour->domain, rule, bytes.start, bytes.size);
}

void kw_call_with_buffers(const struct kw_detour *detour, struct kw_call *call)
{
    struct kw_scope scope = {.call = call};
    struct kw_copies copies;
    kw_copies_begin(&copies, detour);
    collect(&copies, scope);
    kw_copies_make(&copies);
    for (struct kw_copy *copy = copies.all; copy < copies.all + copies.count; copy++) {
        if (copy->is_struct && copy->original.start)
            lend_struct(&copies, copy);
        if (!copy->field)
            *kw_place(scope, copy->argument->place) = copy->start;
    }
    kw_confined_enter(detour->domain, call, detour->target, &copies);

    kw_copies_check_margins(&copies);
    for (const struct kw_copy *copy = copies.all; copy < copies.all + copies.count; copy++) {
        if (copy->is_written && copy->original.start && !copy->field)
            copy->is_struct ? return_struct(&copies, copy) : return_buffer(&copies, copy);
    }
    uintptr_t result = call->results[0];
    for (size_t i = 0; i < KW_COUNT(call->results); i++)
        call->results[i] = kw_copies_translate(&copies, call->results[i]);
    kw_each_rule (rule, detour->domain, detour->rules) {
        if (rule->place == KW_PLACE_RESULT && result && result == call->results[0])
            return_result(detour, rule, scope);
    }
    kw_copies_end(&copies);
}
