/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/strayed.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/runtimes.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/report/findings.h"
#include "sdk/monitor/report/report.h"

/* Moves an address into the kernel's half, where a return faults and still tells where it led. */
#define TRAP_BITS 0xffff800000000000UL

bool kw_is_programs_code(uintptr_t address)
{
    return !kw_runtime_at(address) && kw_object_at(address);
}

static bool is_runtimes_code(uintptr_t address)
{
    const struct kw_object *object = kw_runtime_at(address) ? kw_object_at(address) : NULL;
    return address == (uintptr_t)kw_confined_returned ||
           (object && kw_contains(object->image.code, address));
}

static void set_trap(uintptr_t *word, bool is_set)
{
    if ((*word & TRAP_BITS) == (is_set ? 0 : TRAP_BITS) && is_runtimes_code(*word & ~TRAP_BITS))
        *word ^= TRAP_BITS;
}

/* Nothing tells which word is the callback's return address, so all that could be are changed. */
static void set_traps(const struct kw_domain *domain, uintptr_t sp, uintptr_t thread_pointer,
                      bool are_set)
{
    const struct kw_slot *slot = kw_slot_at(domain, sp);
    uintptr_t end = slot ? kw_end(kw_slot_stack(domain, slot)) : thread_pointer;
    for (uintptr_t at = sp & -sizeof(at); at < end && kw_contains(domain->arena, at);
         at += sizeof(at)) {
        if (at % KW_PAGE == 0 && !kw_readable(at))
            break;
        set_trap((uintptr_t *)at, are_set);
    }
}

void kw_strayed_out(struct kw_frame *frame, struct kw_setting *setting,
                    const struct kw_domain *domain)
{
    uintptr_t code = kw_register(frame, REG_RIP);
    const struct kw_object *object = kw_object_at(code);
    struct kw_finding finding = {
        .kind = KW_FOUND_CALLBACK, .argument = KW_NO_ARGUMENT, .field = -1};
    kw_format(finding.text, sizeof(finding.text), "%s+0x%lx", object ? object->name : "",
              object ? code - object->image.base : code);
    kw_tally_finding(&finding);
    struct kw_violation violation = {.cause = KW_CAUSE_CONFINED_WRITE,
                                     .domain = domain,
                                     .code = code,
                                     .detail = kw_protected_library_name(domain)};
    kw_violate(&violation,
               "had its own code called in confined domain \"%s\" (%s; give the argument or the "
               "field that held the function a \"callback\" rule),",
               domain->rule->name, violation.detail);

    set_traps(domain, kw_register(frame, REG_RSP), setting->thread_pointer, true);
    kw_fixed.back_end.set_rights(frame, NULL, false);
    setting->thread_pointer = 0;
    setting->is_fenced = false;
}

bool kw_strayed_back(struct kw_frame *frame, struct kw_setting *setting)
{
    uintptr_t code = kw_register(frame, REG_RIP);
    const struct kw_domain *domain = kw_runtime_at(kw_register(frame, REG_RSP));
    if (!domain || !kw_asked(KW_GRANT_AUDIT) || (code & TRAP_BITS) != TRAP_BITS ||
        !is_runtimes_code(code & ~TRAP_BITS))
        return false;
    setting->thread_pointer =
        kw_strands[setting->local->strands[domain->number] % KW_MAX_STRANDS].thread_pointer;
    setting->is_fenced = true;
    set_traps(domain, kw_register(frame, REG_RSP), setting->thread_pointer, false);
    for (int name = REG_R8; name <= REG_RIP; name++)
        set_trap((uintptr_t *)&frame->context.registers[name], false);
    kw_fixed.back_end.set_rights(frame, domain, false);
    return true;
}
