/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/signals/fault.h"

#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/protect.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/operations.h"
#include "sdk/monitor/process/grant.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/returns/shadow.h"
#include "sdk/monitor/sdk/sdk.h"
#include "sdk/monitor/signals/audit.h"
#include "sdk/monitor/signals/confined.h"

/* Bits of a page fault's error code. */
#define FAULT_WRITE 0x02
#define FAULT_FETCH 0x10

extern const struct kw_skippable __start_kw_skippable[], __stop_kw_skippable[];

static bool between(const char *start, const char *end, uintptr_t address)
{
    return kw_contains(kw_between((uintptr_t)start, (uintptr_t)end), address);
}

static bool skip_copy(struct kw_frame *frame)
{
    for (const struct kw_skippable *copy = __start_kw_skippable; copy < __stop_kw_skippable;
         copy++) {
        const char *end = (const char *)&copy->end + copy->end;
        if (between((const char *)&copy->start + copy->start, end, kw_register(frame, REG_RIP))) {
            kw_set_register(frame, REG_RIP, (uintptr_t)end);
            return true;
        }
    }
    return false;
}

static void finish_wrpkru(struct kw_frame *frame)
{
    uint32_t ours = kw_fp_rights(frame->context.fp) & kw_fixed.ours;
    uint32_t own = (uint32_t)kw_register(frame, REG_RSI) & ~kw_fixed.ours;
    kw_fp_set_rights(frame->context.fp, ours | own);
    kw_set_register(frame, REG_RIP, (uintptr_t)kw_guard_wrpkru_done);
}

static bool ran_inside(const struct kw_frame *frame, const struct kw_domain *domain)
{
    if (kw_fixed.pku)
        return (kw_fp_rights(frame->context.fp) & kw_fixed.ours) == domain->inside;
    return (uint8_t)kw_local.view == domain->number + 1;
}

/* A domain faulted in its own memory. True if it only wanted more of its stack arguments. */
static bool widen(const struct kw_frame *frame, const struct kw_domain *domain, uintptr_t address)
{
    struct kw_slot *slot = kw_slot_at(domain, kw_register(frame, REG_RSP));
    if (!slot || !slot->top || domain->rule->kind != KW_KIND_PROTECT)
        return false;
    uintptr_t beyond = address - (slot->top + KW_NARROW_ARGUMENTS);
    if (beyond >= 2UL * KW_WIDE_ARGUMENTS)
        return false;
    if (!kw_is_outside((struct kw_range){slot->caller_sp, 2UL * KW_WIDE_ARGUMENTS}))
        kw_gate_fault(domain, "passed stack arguments from protected memory");
    uintptr_t caller = *(const uintptr_t *)slot->caller_sp;
    if (between(kw_callouts_start, kw_callouts_end, caller) ||
        between(kw_view_callout, kw_view_callout_end, caller))
        kw_gate_fault(domain, "passed over 64 bytes of stack arguments from another domain");
    if (beyond >= KW_WIDE_ARGUMENTS || !kw_slot_widen(slot))
        kw_gate_fault(domain, "passed over 4 KiB of stack arguments");
    return true;
}

static const struct kw_domain *domain_at(uintptr_t address, const char **library)
{
    const struct kw_domain *owner = kw_protected_data_owner(address, library);
    kw_each_domain (domain) {
        if (kw_contains(domain->arena, address) ||
            domain == kw_strict_owner((struct kw_range){address, 1})) {
            *library = kw_protected_library_name(domain);
            owner = domain;
        }
    }
    return owner;
}

bool kw_handle_fault(struct kw_frame *frame, struct kw_local *local)
{
    uintptr_t code = kw_register(frame, REG_RIP);
    uintptr_t address = (uintptr_t)frame->info.si_addr;
    uintptr_t error = kw_register(frame, REG_ERR);
    if (code == (uintptr_t)kw_gate_abuse)
        kw_fault(&(struct kw_violation){.cause = KW_CAUSE_GATE, .detail = "misused a gate"},
                 "misused a gate");
    if (kw_fixed.pku && code == (uintptr_t)kw_guard_wrpkru_inside) {
        finish_wrpkru(frame);
        return true;
    }
    if (kw_shadow_handle_fault(frame, local) || skip_copy(frame))
        return true;
    if (frame->info.si_code == SI_KERNEL || (error & FAULT_FETCH))
        return false;

    struct kw_violation violation = {
        .cause = error & FAULT_WRITE ? KW_CAUSE_WRITE : KW_CAUSE_READ,
        .address = address,
        .code = code,
    };
    const char *access = error & FAULT_WRITE ? "wrote" : "read";
    const struct kw_domain *domain = domain_at(address, &violation.detail);
    if (domain && ran_inside(frame, domain))
        return widen(frame, domain, address);
    violation.domain = domain;
    if (domain && kw_step_has_opened(local, domain))
        return false; /* No page is there, whatever the rights. */
    if (domain) {
        kw_violate(&violation, "%s 0x%lx in domain \"%s\" (%s)", access, address,
                   domain->rule->name, violation.detail);
        kw_step(frame, local, domain);
        return true;
    }
    if ((error & FAULT_WRITE) && kw_handle_confined_write(frame, local))
        return true;
    if (!kw_is_outside((struct kw_range){address, 1})) {
        violation.detail = "the monitor";
        kw_fault(&violation, "%s 0x%lx in the monitor", access, address);
    }
    return false;
}
