/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/sizes.h"

#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/outside/confined/entering.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/strands.h"

uint64_t kw_peek(uintptr_t address, size_t size)
{
    uint64_t word = 0;
    /* The whole word stays within the pages of the bytes that are wanted. */
    size_t lead = address % KW_PAGE > KW_PAGE - sizeof(word) ? sizeof(word) - size : 0;
    if (address < KW_PAGE || !kw_copy_argument(&word, (const void *)(address - lead), sizeof(word)))
        return 0;
    return word >> lead * 8 & UINT64_MAX >> (64 - size * 8);
}

bool kw_is_there(struct kw_range bytes)
{
    uint64_t word;
    for (uintptr_t page = kw_page_down(bytes.start); page < kw_end(bytes); page += KW_PAGE) {
        if (!kw_copy_argument(&word, (const void *)page, sizeof(word)))
            return false;
    }
    return kw_end(bytes) >= bytes.start;
}

static size_t width_of(const struct kw_term *term)
{
    return (size_t)(term->width < 0 ? -term->width : term->width);
}

static int64_t narrowed(const struct kw_term *term, uint64_t value)
{
    size_t spare = 64 - 8 * width_of(term);
    if (term->width < 0)
        return (int64_t)(value << spare) >> spare;
    return (int64_t)kw_min(value << spare >> spare, INT64_MAX);
}

static int64_t combined(unsigned kind, int64_t a, int64_t b)
{
    int64_t value;
    switch (kind) {
    case KW_TERM_ADD:
        return __builtin_add_overflow(a, b, &value) ? (a < 0 ? INT64_MIN : INT64_MAX) : value;
    case KW_TERM_SUBTRACT:
        return __builtin_sub_overflow(a, b, &value) ? (a < 0 ? INT64_MIN : INT64_MAX) : value;
    case KW_TERM_MULTIPLY:
        return __builtin_mul_overflow(a, b, &value) ? ((a < 0) != (b < 0) ? INT64_MIN : INT64_MAX)
                                                    : value;
    case KW_TERM_DIVIDE:
        return !b || (b == -1 && a == INT64_MIN) ? 0 : a / b;
    case KW_TERM_AND:
        return a & b;
    case KW_TERM_OR:
        return a | b;
    case KW_TERM_EQUAL:
        return a == b;
    default:
        return a < b;
    }
}

static uint64_t ask_library(const struct kw_domain *domain, const struct kw_term *term,
                            const int64_t *arguments)
{
    struct kw_call call = {0};
    for (size_t i = 0; i < term->count; i++)
        call.registers[i] = (uintptr_t)arguments[i];
    return kw_confined_run(
        kw_own_strand(domain), &call,
        kw_runtime_function(domain, kw_profile_text(domain, (size_t)term->value)));
}

/* kw_profile_fits() has checked each term, and the depth of the stack. */
/* NOLINTBEGIN(clang-analyzer-core.*,clang-analyzer-security.ArrayBound) */
int64_t kw_evaluate(const struct kw_values *values, size_t expression)
{
    const struct kw_domain *domain = values->domain;
    const struct kw_term *term = (const void *)((const char *)kw_profile_of(domain) + expression);
    int64_t stack[KW_MAX_TERM_DEPTH + 1];
    int64_t *top = stack;
    for (*top = 0; expression && term->kind != KW_TERM_END; term++) {
        if (term->kind == KW_TERM_CONSTANT) {
            *++top = term->value;
        } else if (term->kind == KW_TERM_ARGUMENT) {
            *++top = narrowed(term, values->arguments[term->value]);
        } else if (term->kind == KW_TERM_STRUCT) {
            *++top = (int64_t)values->fields;
        } else if (term->kind == KW_TERM_LOAD) {
            *top =
                *top ? narrowed(term, kw_peek((uintptr_t)*top + term->value, width_of(term))) : 0;
        } else if (term->kind == KW_TERM_RESULT) {
            *++top = narrowed(term, values->result);
        } else if (term->kind == KW_TERM_CALL) {
            top -= term->count - 1;
            *top = narrowed(term, ask_library(domain, term, top));
        } else if (term->kind == KW_TERM_REMEMBERED && kw_is_blind(domain)) {
            *top = (int64_t)kw_local.crossing->strings;
        } else if (term->kind == KW_TERM_REMEMBERED) {
            const uintptr_t *note = kw_note_find(domain, KW_NOTE_SIZE, (uintptr_t)*top);
            *top = note ? (int64_t)*note : 0;
        } else if (term->kind == KW_TERM_CHOOSE) {
            top -= 2;
            *top = top[0] ? top[1] : top[2];
        } else {
            top--;
            *top = combined(term->kind, top[0], top[1]);
        }
    }
    return *top;
}
/* NOLINTEND(clang-analyzer-core.*,clang-analyzer-security.ArrayBound) */

size_t kw_size_of(const struct kw_values *values, const struct kw_rule *rule)
{
    if (kw_is_struct(values->domain, rule))
        return rule->constant;
    if (rule->measure == KW_MEASURE_DETAIL)
        return kw_amount(values, kw_detail_of(values->domain, rule)->size);
    if (values->fields)
        return kw_rule_size((struct kw_scope){.fields = (char *)values->fields}, rule);
    struct kw_call call = {.stack = (uintptr_t *)values->arguments + KW_CALL_REGISTERS,
                           .results = {values->result}};
    for (size_t i = 0; i < KW_CALL_REGISTERS; i++)
        call.registers[i] = values->arguments[i];
    return kw_rule_size((struct kw_scope){.call = &call}, rule);
}
