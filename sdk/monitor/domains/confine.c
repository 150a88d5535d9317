/* SPDX-License-Identifier: Apache-2.0 */
/* The library can write all of its domain, so nothing here is kept there, or believed from there.
 */
#include "sdk/monitor/domains/confine.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/domains/buffers.h"
#include "sdk/monitor/domains/chores.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/filter.h"
#include "sdk/monitor/domains/mirror.h"
#include "sdk/monitor/domains/protect.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/operations.h"
#include "sdk/monitor/report.h"

#define MAX_SLOTS 8192
#define STACK_WORDS (KW_NARROW_ARGUMENTS / sizeof(uintptr_t))

extern const uintptr_t kw_lowerings[KW_MAX_DOMAINS];
void kw_confined_gate(struct kw_call *call, uintptr_t target, uintptr_t stack, uintptr_t lower);

/* Whether each stack exists and is free. */
static KW_PLAIN bool free_slots[KW_MAX_DOMAINS][MAX_SLOTS];
static KW_PLAIN uint32_t slots_made[KW_MAX_DOMAINS];

const struct kw_domain *kw_confined_with(uint32_t rights)
{
    kw_each_domain (domain) {
        if (kw_is_confined(domain) && (rights & kw_fixed.ours) == domain->inside)
            return domain;
    }
    return NULL;
}

static bool claim(const struct kw_domain *domain, size_t slot)
{
    bool *free = &free_slots[domain->number][slot % MAX_SLOTS];
    return *free && __atomic_exchange_n(free, false, __ATOMIC_ACQUIRE);
}

static void release(const struct kw_domain *domain, size_t slot)
{
    __atomic_store_n(&free_slots[domain->number][slot % MAX_SLOTS], true, __ATOMIC_RELEASE);
}

static size_t claim_slot(const struct kw_domain *domain)
{
    uint64_t *hint = &kw_local.hints[domain->number];
    if (claim(domain, *hint))
        return *hint;
    for (size_t slot = 0; slot < slots_made[domain->number]; slot++) {
        if (claim(domain, slot))
            return *hint = slot;
    }
    long offset = kw_monitor(KW_ADD_SLOT, domain->number);
    if (offset < 0)
        kw_gate_fault(domain, "ran out of stacks");
    __atomic_add_fetch(&slots_made[domain->number], 1, __ATOMIC_RELAXED);
    return *hint = (size_t)offset >> KW_SLOT_SHIFT;
}

void kw_confined_enter(const struct kw_domain *domain, struct kw_call *call, uintptr_t target,
                       const uintptr_t *blocks)
{
    struct kw_crossing crossing;
    kw_filter_start(domain);
    size_t slot = claim_slot(domain);
    uintptr_t end = domain->stacks.start + ((slot + 1) << domain->stack_shift);
    kw_crossing_begin(&crossing, domain, slot);
    crossing.blocks = blocks;
    kw_confined_gate(call, target, end - KW_WIDE_ARGUMENTS - KW_NARROW_ARGUMENTS,
                     kw_lowerings[domain->number]);
    kw_crossing_end(&crossing);
    release(domain, slot);
}

/* The part of kw_confined_run() that follows a protect domain's callout. */
static uintptr_t run_outside(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                             uintptr_t b, uintptr_t c, uintptr_t d)
{
    static const uintptr_t none[STACK_WORDS];
    struct kw_call call;
    call.registers[0] = a;
    call.registers[1] = b;
    call.registers[2] = c;
    call.registers[3] = d;
    call.stack = (uintptr_t *)none;
    kw_confined_enter(domain, &call, function, NULL);
    return call.results[0];
}

static const struct kw_domain *calling_domain(void)
{
    const struct kw_domain *caller = kw_current_domain();
    if (kw_is_confined(caller))
        kw_gate_fault(caller, "called another domain from a confined library");
    return caller;
}

uintptr_t kw_confined_run(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                          uintptr_t b, uintptr_t c, uintptr_t d)
{
    const struct kw_domain *caller = calling_domain();
    if (!caller)
        return run_outside(domain, function, a, b, c, d);
    struct kw_call call = {.registers = {(uintptr_t)domain, function, a, b, c, d}};
    call.stack = call.registers;
    kw_call_forward(&call, caller->callout, (uintptr_t)run_outside);
    return call.results[0];
}

void kw_confined_abandon(const struct kw_crossing *crossing)
{
    release(crossing->domain, crossing->slot);
    for (const uintptr_t *block = crossing->blocks; block && *block; block++)
        kw_chore(crossing->domain, KW_CHORE_FREE, *block, 0, 0);
}

static void report_barred(const struct kw_detour *detour, const struct kw_call *call)
{
    struct kw_violation violation = {
        .cause = KW_CAUSE_BARRED_CALL,
        .domain = detour->domain,
        .code = call->stack[-1],
        .detail = detour->name,
    };
    kw_violate(&violation, "called %s, which is no entry point of confined domain \"%s\" (%s),",
               detour->name, detour->domain->rule->name, kw_protected_library_name(detour->domain));
}

uintptr_t kw_confined_call(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *caller = calling_domain();
    if (caller) {
        kw_call_forward(call, caller->callout, (uintptr_t)kw_call_hold);
        return 0;
    }
    if (detour->role == KW_ROLE_BARRED)
        report_barred(detour, call);
    if (detour->rules.count)
        kw_call_with_buffers(detour, call);
    else
        kw_confined_enter(detour->domain, call, detour->target, NULL);
    return 0;
}

/* Here every rule is for bytes that the callback writes, and so they must be the library's. */
static void check_arguments(const struct kw_detour *detour, struct kw_scope scope)
{
    kw_each_rule (rule, detour->domain, detour->rules) {
        struct kw_range bytes = {*kw_place(scope, rule->place), kw_rule_size(scope, rule)};
        if (bytes.start && !kw_mirror_of(detour->domain, bytes))
            kw_gate_fault(detour->domain,
                          "asked a callback to write the program's memory, from a library");
    }
}

uintptr_t kw_confined_callback(const struct kw_call *held)
{
    struct kw_crossing *crossing = kw_local.crossing;
    const struct kw_domain *domain = crossing->domain;
    uintptr_t stack[STACK_WORDS];
    struct kw_call *call = memcpy(&crossing->reply, held, sizeof(*held));
    const struct kw_detour *detour = kw_detour_selected(call->selector);
    if (detour->role != KW_ROLE_CALLBACK || detour->domain != domain ||
        !kw_contains(domain->stacks, (uintptr_t)call->stack))
        kw_gate_fault(domain, "misused a gate");
    call->stack = memcpy(stack, call->stack, sizeof(stack));
    check_arguments(detour, (struct kw_scope){.call = call});
    kw_publish_all(domain, detour->rules, (struct kw_scope){.call = call});
    if (kw_call_catching(call, detour->target, 0).exception)
        kw_crash("an exception or a cancellation can't cross confined domain \"%s\"",
                 domain->rule->name);
    kw_loans_settle(crossing);
    kw_filter_start(domain); /* The callback may have forked. */
    return kw_lowerings[domain->number];
}
