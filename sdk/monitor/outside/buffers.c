/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/buffers.h"

#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/callbacks.h"
#include "sdk/monitor/inside/chores.h"
#include "sdk/monitor/inside/loans.h"
#include "sdk/monitor/inside/mirror.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/inside/shared_structs.h"
#include "sdk/monitor/lookup/mirror.h"
#include "sdk/monitor/outside/chores.h"
#include "sdk/monitor/outside/confine.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

/* The program's own word on where each buffer is, and how large. */
struct buffer {
    struct kw_range original;
    uintptr_t block;
};

struct transfer {
    const struct kw_detour *detour;
    size_t count; /* Of buffers. They are used up again in the same order. */
    struct buffer buffers[KW_MAX_BUFFERS];
    size_t block_count;
    uintptr_t blocks[KW_MAX_BUFFERS + 1];
};

static _Noreturn void reject(const struct transfer *transfer, const char *what)
{
    const struct kw_detour *detour = transfer->detour;
    kw_fault(&(struct kw_violation){.cause = KW_CAUSE_GATE,
                                    .domain = detour->domain,
                                    .code = detour->target,
                                    .detail = detour->name},
             "was stopped, since %s in confined domain \"%s\" %s,", detour->name,
             detour->domain->rule->name, what);
}

static struct buffer *add(struct transfer *transfer, struct kw_range original)
{
    if (transfer->count == KW_MAX_BUFFERS)
        reject(transfer, "has too many buffers");
    transfer->buffers[transfer->count] = (struct buffer){original, original.start};
    return &transfer->buffers[transfer->count++];
}

/* The allocator is the library's to corrupt, so its answer is checked. */
static uintptr_t new_block(const struct transfer *transfer, struct kw_range bytes, size_t size)
{
    const struct kw_domain *domain = transfer->detour->domain;
    uintptr_t block = kw_chore(domain, KW_CHORE_DUPLICATE, bytes.start, bytes.size, size);
    if (!kw_contains(domain->heap, block) || size > kw_end(domain->heap) - block)
        reject(transfer, "has no room for a copy of a buffer (raise max-size)");
    return block;
}

/* A buffer whose size is a field of its struct is a cursor: only what it has passed counts. */
static bool is_cursor(const struct kw_rule *rule, struct kw_scope scope)
{
    return !scope.call && rule->measure != KW_MEASURE_NONE;
}

static void lend_buffer(struct transfer *transfer, const struct kw_rule *rule,
                        struct kw_scope scope)
{
    uintptr_t *place = kw_place(scope, rule->place);
    struct kw_range bytes = {*place, kw_rule_size(scope, rule)};
    struct buffer *buffer = add(transfer, bytes);
    if (rule->kind != KW_RULE_OUT || !*place)
        return;
    struct kw_range kept = {bytes.start, is_cursor(rule, scope) ? 0 : bytes.size};
    *place = buffer->block = new_block(transfer, kept, bytes.size);
    transfer->blocks[transfer->block_count++] = buffer->block;
}

static bool is_buffer(const struct kw_rule *rule)
{
    return rule->kind == KW_RULE_IN || rule->kind == KW_RULE_OUT;
}

static void lend_struct(struct transfer *transfer, const struct kw_rule *rule, uintptr_t *place)
{
    const struct kw_domain *domain = transfer->detour->domain;
    struct kw_range bytes = {*place, kw_min(rule->constant, KW_MAX_STRUCT_SIZE)};
    struct buffer *buffer = add(transfer, bytes);
    if (!*place)
        return;
    char fields[KW_MAX_STRUCT_SIZE];
    struct kw_scope scope = {.fields = memcpy(fields, (const void *)*place, bytes.size)};
    kw_callbacks_divert(domain, rule->nested, scope);
    kw_each_rule (field, domain, rule->nested) {
        if (is_buffer(field))
            lend_buffer(transfer, field, scope);
    }
    uintptr_t *twin = kw_note(domain, KW_NOTE_TWIN, bytes.start, bytes.size);
    if (*twin)
        kw_chore(domain, KW_CHORE_COPY, *twin, (uintptr_t)fields, bytes.size);
    else
        *twin = new_block(transfer, (struct kw_range){(uintptr_t)fields, bytes.size}, bytes.size);
    *place = buffer->block = *twin;
}

/* A library may remember where a struct is, so its twin stays for as long as it is in use. */
static void retire_twin(struct transfer *transfer, const struct kw_rule *rule,
                        struct kw_range original)
{
    struct kw_scope scope = {.fields = (char *)original.start};
    if (rule->state == KW_STATE_UNKNOWN ||
        (rule->state < original.size && *kw_place(scope, rule->state)))
        return;
    uintptr_t *twin =
        kw_note(transfer->detour->domain, KW_NOTE_TWIN, original.start, original.size);
    if (*twin)
        transfer->blocks[transfer->block_count++] = *twin;
    kw_note_drop(twin);
}

static void copy_back(const struct buffer *buffer, size_t size)
{
    if (buffer->block != buffer->original.start)
        memcpy((void *)buffer->original.start, (const void *)buffer->block, size);
}

/* Leaves the field pointing into the program's buffer, with no more room than that has. */
static void return_field(struct transfer *transfer, const struct kw_rule *field,
                         struct kw_scope scope)
{
    const struct buffer *buffer = &transfer->buffers[transfer->count++];
    uintptr_t *place = kw_place(scope, field->place);
    size_t size = buffer->original.size;
    size_t passed = *place - buffer->block;
    bool cursor = is_cursor(field, scope);
    if (cursor ? passed > size || kw_rule_size(scope, field) > size - passed : passed)
        reject(transfer, "moved a pointer out of its buffer");
    copy_back(buffer, cursor ? passed : size);
    *place = buffer->original.start + passed;
}

static void return_struct(struct transfer *transfer, const struct kw_rule *rule)
{
    const struct buffer *buffer = &transfer->buffers[transfer->count++];
    struct kw_scope original = {.fields = (char *)buffer->original.start};
    if (!original.fields)
        return;
    char fields[KW_MAX_STRUCT_SIZE];
    struct kw_scope scope = {
        .fields = memcpy(fields, (const void *)buffer->block, buffer->original.size)};
    kw_each_rule (field, transfer->detour->domain, rule->nested) {
        uintptr_t *place = kw_place(scope, field->place);
        uintptr_t before = *kw_place(original, field->place);
        if (is_buffer(field))
            return_field(transfer, field, scope);
        else if (field->kind == KW_RULE_HOOK)
            kw_hook_restore(transfer->detour->domain, field, place, before);
        else if (field->kind == KW_RULE_CALLBACK)
            *place = before;
        else if (field->kind == KW_RULE_FIXED && *place != before)
            reject(transfer, "changed a fixed field");
    }
    memcpy(original.fields, fields, buffer->original.size);
    retire_twin(transfer, rule, buffer->original);
}

static bool is_written_argument(const struct kw_rule *rule)
{
    return rule->kind == KW_RULE_OUT && rule->place != KW_PLACE_RESULT;
}

/* An argument that leads into the mirror becomes its original again. */
static uintptr_t accept_copy(const struct kw_domain *domain, const struct kw_rule *rule,
                             struct kw_scope scope)
{
    uintptr_t given = *kw_place(scope, rule->place);
    uintptr_t original = kw_original_of(domain, given);
    if (original != given && rule->kind == KW_RULE_OWN)
        kw_chore(domain, KW_CHORE_TAKE_BACK, original, kw_rule_size(scope, rule), 0);
    return original;
}

static void prepare(struct transfer *transfer, struct kw_scope scope)
{
    const struct kw_domain *domain = transfer->detour->domain;
    kw_structs_copy(domain, transfer->detour->rules, scope);
    kw_callbacks_divert(domain, transfer->detour->rules, scope);
    kw_each_rule (rule, domain, transfer->detour->rules) {
        uintptr_t *place = kw_place(scope, rule->place);
        if (is_written_argument(rule) && rule->nested.count)
            lend_struct(transfer, rule, place);
        else if (is_written_argument(rule))
            lend_buffer(transfer, rule, scope);
        else if (rule->kind >= KW_RULE_IN && rule->place != KW_PLACE_RESULT)
            *place = kw_callbacks_divert_copy(domain, rule, accept_copy(domain, rule, scope));
    }
}

void kw_call_with_buffers(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    struct kw_scope scope = {.call = call};
    struct transfer transfer = {.detour = detour};
    prepare(&transfer, scope);
    kw_confined_enter(domain, call, detour->target, transfer.blocks);

    transfer.count = 0;
    kw_each_rule (rule, domain, detour->rules) {
        if (is_written_argument(rule) && rule->nested.count) {
            return_struct(&transfer, rule);
        } else if (is_written_argument(rule)) {
            const struct buffer *buffer = &transfer.buffers[transfer.count++];
            copy_back(buffer, buffer->original.size);
        } else if (rule->place == KW_PLACE_RESULT && call->results[0]) {
            struct kw_range bytes = {call->results[0], kw_rule_size(scope, rule)};
            if (!kw_mirror_of(domain, bytes))
                reject(&transfer, "returned the program's own memory for it to write");
            if (!kw_size_is_unknown(scope, rule))
                call->results[0] = kw_publish_result(domain, rule, bytes.start, bytes.size);
        }
    }
    for (size_t i = 0; i < transfer.block_count; i++)
        kw_chore(domain, KW_CHORE_FREE, transfer.blocks[i], 0, 0);
}
