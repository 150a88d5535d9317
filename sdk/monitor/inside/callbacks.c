/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/callbacks.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/inside/mirror.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/inside/shared_structs.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/stubs.h"
#include "sdk/monitor/report/report.h"

static bool is_library_code(const struct kw_domain *domain, uintptr_t function)
{
    kw_each_library (library) {
        if (library->domain == domain && (kw_contains(library->object->image.span, function) ||
                                          kw_contains(library->pointer_stubs, function)))
            return true;
    }
    return false;
}

uintptr_t kw_callback_for(const struct kw_domain *domain, uintptr_t function,
                          const struct kw_rule *rule)
{
    struct kw_detour wanted = kw_callback_detour(domain, function, rule);
    long stub = (long)kw_detour_find(&wanted);
    if (!stub)
        stub = kw_monitor(add_callback, .domain = domain->number, .function = function,
                          .rule = (size_t)(rule - kw_rules_of(kw_profile_of(domain))));
    if (kw_failed(stub))
        kw_gate_fault(domain, "ran out of gates for callbacks");
    return (uintptr_t)stub;
}

static uintptr_t diverted(const struct kw_domain *domain, uintptr_t function,
                          const struct kw_rule *rule)
{
    if (kw_is_marker(function) || kw_stub_entry(domain, function) < KW_MAX_ENTRIES)
        return function;
    const struct kw_detour *already = kw_detour_at(function);
    if (already && already->domain == domain)
        return function;
    struct kw_detour wanted = kw_callback_detour(domain, function, rule);
    uintptr_t found = kw_detour_find(&wanted);
    if (found || is_library_code(domain, function))
        return found ? found : function;
    return kw_callback_for(domain, function, rule);
}

void kw_callbacks_divert(const struct kw_domain *domain, struct kw_rules rules,
                         struct kw_scope scope)
{
    kw_each_rule (rule, domain, rules) {
        uintptr_t *place = kw_place(scope, rule->place);
        if (rule->kind == KW_RULE_HOOK && *place)
            *place = kw_hook_default(domain, rule);
        else if (rule->kind == KW_RULE_CALLBACK)
            *place = diverted(domain, *place, rule);
    }
}

uintptr_t kw_callbacks_divert_copy(const struct kw_domain *domain, const struct kw_rule *rule,
                                   uintptr_t original)
{
    char fields[KW_MAX_STRUCT_SIZE];
    size_t size = kw_min(rule->constant, sizeof(fields));
    if (!original || !rule->nested.count)
        return original;
    memcpy(fields, (const void *)original, size);
    kw_callbacks_divert(domain, rule->nested, (struct kw_scope){.fields = fields});
    if (memcmp(fields, (const void *)original, size) == 0)
        return original;
    /* Another thread may be reading the copy, so it never holds an undiverted callback. */
    void *copy = kw_note_block(domain, kw_note(domain, KW_NOTE_COPY, original, size), size);
    return (uintptr_t)memcpy(copy, fields, size);
}

__thread struct kw_thrown kw_thrown_outside __attribute__((tls_model("initial-exec")));

static void call_out(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    size_t slot = (size_t)(kw_slot_at(domain, (uintptr_t)call) - domain->slots);
    kw_publish_all(domain, detour->rules, (struct kw_scope){.call = call});
    call->selector = (uint32_t)call->selector | KW_CALLED_OUT | slot << 32;
    kw_call_forward(call, domain->callout, (uintptr_t)kw_call_hold);
}

uintptr_t kw_callback_leave(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    struct kw_scope scope = {.call = call};
    struct kw_range written[KW_MAX_ARGUMENTS];
    size_t count = 0;
    kw_each_rule (rule, domain, detour->rules) {
        if (rule->kind == KW_RULE_OUT && count < KW_COUNT(written))
            written[count++] =
                (struct kw_range){*kw_place(scope, rule->place), kw_rule_size(scope, rule)};
    }
    call_out(detour, call);
    struct kw_thrown caught = kw_thrown_outside;
    kw_thrown_outside.exception = NULL;
    while (count)
        kw_take_back(domain, written[--count]);
    if (caught.exception) {
        caught.rethrow(caught.exception);
        kw_crash("nothing caught an exception from a callback of domain \"%s\"",
                 domain->rule->name);
    }
    return 0;
}
