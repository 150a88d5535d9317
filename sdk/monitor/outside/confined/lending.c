/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/lending.h"

#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/inside/mirror.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/lookup/lent.h"
#include "sdk/monitor/outside/confined/copies.h"
#include "sdk/monitor/outside/confined/in_place.h"
#include "sdk/monitor/outside/confined/methods.h"
#include "sdk/monitor/outside/confined/strays.h"
#include "sdk/monitor/outside/confined/twins.h"
#include "sdk/monitor/outside/confined/walk.h"
#include "sdk/monitor/report/report.h"

void kw_arguments_of(const struct kw_call *call, uintptr_t arguments[KW_MAX_ARGUMENTS])
{
    for (size_t i = 0; i < KW_CALL_REGISTERS; i++)
        arguments[i] = call->registers[i];
    /* The caller's stack may end before these do. */
    uintptr_t *rest = arguments + KW_CALL_REGISTERS;
    bool is_safe = ((uintptr_t)call->stack - 1) % KW_PAGE < KW_PAGE - KW_NARROW_ARGUMENTS;
#pragma GCC unroll 8
    for (size_t i = 0; i < KW_STACK_WORDS; i++)
        rest[i] = is_safe ? call->stack[i] : kw_peek((uintptr_t)&call->stack[i], sizeof(*rest));
}

void kw_lending_begin(struct kw_lending *lending, struct kw_crossing *crossing,
                      const struct kw_detour *detour, struct kw_rules rules, struct kw_call *call)
{
    const struct kw_piles *piles = kw_piles_of(crossing->strand);
    lending->crossing = crossing;
    lending->detour = detour;
    lending->rules = rules;
    lending->items = NULL;
    lending->count = lending->room = 0;
    lending->has_copies = lending->is_watched = lending->is_resumed = false;
    for (size_t side = 0; side < KW_SIDES; side++)
        lending->tops[side] = piles->tops[side];
    kw_arguments_of(call, lending->arguments);
    if (kw_asked(KW_GRANT_AUDIT))
        kw_note_call(lending);
    kw_walk_call(lending, call);
    if (lending->count)
        kw_copies_make(lending, call);
    crossing->lending = lending;
}

static void give_back(struct kw_lending *lending, const uintptr_t *result)
{
    kw_each_item (item, lending) {
        if (item->twin && !item->is_retired)
            kw_twin_give_back(lending, item, result);
    }
    kw_copies_give_back(lending, result);
}

/* The program's code would write these bytes on the library's word. */
static bool is_librarys(const struct kw_domain *domain, struct kw_range bytes)
{
    return !bytes.start || kw_in_arena(domain, bytes) || kw_lent_for(domain, bytes) ||
           (!bytes.size && !kw_contains(domain->arena, bytes.start));
}

/* The program gets memory of its own, which no fault of the library's can change. */
static uintptr_t scratch_for(const struct kw_values *values, const struct kw_rule *rule,
                             uintptr_t pointer)
{
    return kw_publish(values->domain, &(struct kw_rule){.kind = KW_RULE_SCRATCH}, pointer,
                      kw_size_of(values, rule));
}

void kw_lending_pause(struct kw_crossing *crossing, const struct kw_detour *callback,
                      uintptr_t *arguments)
{
    const struct kw_domain *domain = crossing->domain;
    struct kw_lending *lending = crossing->lending;
    struct kw_values values = {domain, arguments, 0, 0};
    kw_each_rule (rule, domain, callback->rules) {
        if (rule->place == KW_PLACE_RESULT || !kw_applies(&values, rule))
            continue;
        uintptr_t *place = &arguments[rule->place];
        if (rule->kind == KW_RULE_OUT &&
            !is_librarys(domain, (struct kw_range){*place, kw_size_of(&values, rule)}))
            kw_violate(
                &(struct kw_violation){
                    .cause = KW_CAUSE_GATE, .domain = domain, .code = callback->target},
                "asked a callback to write the program's memory, from a library in domain \"%s\"",
                domain->rule->name);
        if (rule->kind == KW_RULE_SCRATCH && *place)
            *place = scratch_for(&values, rule, *place);
    }
    if (!lending || !lending->is_watched)
        return;
    give_back(lending, NULL);
    for (size_t i = 0; lending->has_copies && i < KW_MAX_ARGUMENTS; i++) {
        const struct kw_item *copy = kw_copy_at(lending, arguments[i]);
        if (copy && (copy->twin || copy->is_checked))
            arguments[i] = kw_original_at(copy, arguments[i]);
    }
}

/* A callback may answer with functions: as its result, or in a struct of the library's. */
static void divert_answers(const struct kw_values *values, const struct kw_rule *rule,
                           uintptr_t *result)
{
    const struct kw_domain *domain = values->domain;
    if (rule->place == KW_PLACE_RESULT) {
        *result = rule->kind == KW_RULE_CALLBACK ? kw_diverted(domain, rule, *result) : *result;
        return;
    }
    struct kw_range fields = {values->arguments[rule->place], rule->constant};
    if (rule->kind != KW_RULE_OUT || !kw_in_arena(domain, fields) || !kw_applies(values, rule))
        return;
    kw_each_rule (field, domain, rule->nested) {
        uintptr_t *place = (uintptr_t *)(fields.start + field->place);
        if (field->kind == KW_RULE_CALLBACK)
            *place = kw_diverted(domain, field, *place);
    }
}

void kw_lending_resume(struct kw_crossing *crossing, const struct kw_detour *callback,
                       const uintptr_t *arguments, uintptr_t *result)
{
    struct kw_lending *lending = crossing->lending;
    kw_each_rule (rule, crossing->domain, callback->rules)
        divert_answers(&(struct kw_values){crossing->domain, arguments, 0, 0}, rule, result);
    if (!lending || !lending->is_watched)
        return;
    kw_walk_again(lending);
    kw_copies_load(lending);
}

static void finish_rule(struct kw_lending *lending, const struct kw_rule *rule, uintptr_t *result)
{
    const struct kw_domain *domain = lending->crossing->domain;
    struct kw_values values = {domain, lending->arguments, 0, *result};
    uintptr_t value = rule->place == KW_PLACE_RESULT ? *result : lending->arguments[rule->place];
    if (!value || !kw_applies(&values, rule))
        return;
    if (rule->kind == KW_RULE_ENDS) {
        kw_pass_kept(domain, value, 0);
    } else if (rule->kind == KW_RULE_REMEMBER) {
        size_t size = kw_size_of(&values, rule);
        *kw_note(domain, KW_NOTE_SIZE, value, 0) = size;
    } else if (rule->place == KW_PLACE_RESULT && rule->kind >= KW_RULE_OUT) {
        if (!kw_contains(domain->arena, value))
            kw_reject(lending, NULL, "returned the program's own memory for it to write",
                      "if it may, remove the profile's rule");
        if (rule->kind == KW_RULE_SCRATCH)
            *result = scratch_for(&values, rule, value);
    }
}

static void finish_items(struct kw_lending *lending, uintptr_t result)
{
    const struct kw_domain *domain = lending->crossing->domain;
    kw_each_item (item, lending) {
        size_t owner = kw_detail_of(domain, item->rule)->owner;
        if (item->holder) {
            size_t offset = (uintptr_t)item->slot - item->holder->start;
            kw_twin_put(item->holder, offset,
                        kw_peek((uintptr_t)item->holder->shadow + offset, sizeof(uintptr_t)));
        }
        if (item->form == KW_FORM_HOOK && item->slot && !*item->slot)
            *item->slot = item->original.start;
        if (owner && item->form == KW_FORM_IN_PLACE)
            kw_pass_kept(
                domain, (uintptr_t)lending,
                (uintptr_t)kw_evaluate(
                    &(struct kw_values){domain, lending->arguments, item->fields, result}, owner));
    }
    kw_copies_end(lending);
    kw_each_item (item, lending) {
        if (item->twin)
            kw_twin_release(lending, item);
    }
}

void kw_lending_end(struct kw_lending *lending, struct kw_call *call)
{
    uintptr_t results[2] = {call ? call->results[0] : 0, call ? call->results[1] : 0};
    bool is_copy = false;
    lending->crossing->lending = NULL;
    if (lending->count) {
        give_back(lending, results);
        for (size_t i = KW_COUNT(results); i-- > 0;) {
            const struct kw_item *copy = kw_copy_at(lending, results[i]);
            results[i] = copy ? kw_original_at(copy, results[i]) : results[i];
            is_copy = copy;
        }
        finish_items(lending, results[0]);
    }
    kw_each_rule (rule, lending->crossing->domain, lending->rules) {
        bool is_late = rule->place == KW_PLACE_RESULT ? !is_copy : rule->kind >= KW_RULE_ENDS;
        if (call && is_late)
            finish_rule(lending, rule, results);
    }
    for (size_t side = 0; side < KW_SIDES; side++)
        lending->crossing->strand->piles->tops[side] = lending->tops[side];
    for (size_t i = 0; call && i < KW_COUNT(results); i++)
        call->results[i] = results[i];
    lending->crossing->lending = lending;
}
