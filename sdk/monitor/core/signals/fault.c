/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/fault.h"

#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/core/domains/mirrors.h"
#include "sdk/monitor/core/returns/shadow.h"
#include "sdk/monitor/core/signals/step.h"
#include "sdk/monitor/core/visits.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

extern const struct kw_skippable __start_kw_skippable[], __stop_kw_skippable[];

static bool skip_copy(struct kw_frame *frame)
{
    for (const struct kw_skippable *copy = __start_kw_skippable; copy < __stop_kw_skippable;
         copy++) {
        const char *end = (const char *)&copy->end + copy->end;
        if (kw_runs_between(frame, (const char *)&copy->start + copy->start, end)) {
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

/* See gates/pku_grow.S. In audit mode the library's code can also run outside its domain. */
static void grow_heap(struct kw_frame *frame, const struct kw_local *local)
{
    struct kw_range pages = {kw_register(frame, REG_RDI), kw_register(frame, REG_RSI)};
    long result = -EINVAL;
    kw_each_domain (domain) {
        if (kw_contains(domain->heap, pages.start) &&
            pages.size <= kw_end(domain->heap) - pages.start &&
            (kw_fixed.back_end.is_in(frame, local, domain) || kw_asked(KW_GRANT_AUDIT)))
            result = kw_commit_pages(pages, domain->pkey);
    }
    kw_set_register(frame, REG_RAX, (uintptr_t)result);
    kw_set_register(frame, REG_RIP, (uintptr_t)kw_pages_answered);
}

/* It stays the program's own fault, as natively, but nobody would guess whose stack it was. */
static void explain_overflow(const struct kw_domain *domain, uintptr_t address)
{
    size_t size = 1UL << domain->stack_shift;
    if (kw_contains(domain->stacks, address) &&
        (address - domain->stacks.start) % size < KW_STACK_GUARD)
        kw_warn("overflowed its %lu MiB stack in domain \"%s\"; start it with a higher ulimit -s, "
                "of up to 256 MiB",
                size >> 20, domain->rule->name);
}

/* A domain faulted in its own memory. True if it only wanted more of its stack arguments. */
static bool widen(const struct kw_frame *frame, const struct kw_domain *domain, uintptr_t address)
{
    size_t size = 1UL << domain->stack_shift;
    if (domain->rule->kind == KW_KIND_CONFINE && kw_contains(domain->stacks, address) &&
        (address - domain->stacks.start) % size >= size - KW_WIDE_ARGUMENTS)
        kw_gate_fault(domain, "passed over 64 bytes of stack arguments to a confined library");
    if (domain->rule->kind != KW_KIND_PROTECT)
        return false;
    long result = kw_visit_widen(domain, kw_register(frame, REG_RSP), address);
    if (result == KW_FROM_PROTECTED)
        kw_gate_fault(domain, "passed stack arguments from protected memory");
    if (result == KW_FROM_A_DOMAIN)
        kw_gate_fault(domain, "passed over 64 bytes of stack arguments from another domain");
    if (result == KW_TOO_WIDE)
        kw_gate_fault(domain, "passed over 4 KiB of stack arguments");
    return result;
}

bool kw_handle_fault(struct kw_frame *frame, struct kw_local *local)
{
    uintptr_t code = kw_register(frame, REG_RIP);
    uintptr_t address = (uintptr_t)frame->info.si_addr;
    uintptr_t error = kw_register(frame, REG_ERR);
    if (code == (uintptr_t)kw_gate_abuse)
        kw_gate_misused();
    if (kw_fixed.back_end.guarded && code == (uintptr_t)kw_guard_wrpkru_inside) {
        finish_wrpkru(frame);
        return true;
    }
    if (kw_fixed.back_end.guarded && code == (uintptr_t)kw_pages_wanted) {
        grow_heap(frame, local);
        return true;
    }
    if (frame->info.si_code == SEGV_MAPERR && !(error & KW_FAULT_FETCH) && kw_mirror_map(address))
        return true;
    if (kw_shadow_handle_fault(frame, local) || skip_copy(frame))
        return true;
    if (frame->info.si_code == SI_KERNEL || (error & KW_FAULT_FETCH))
        return false;

    struct kw_violation violation = {
        .cause = error & KW_FAULT_WRITE ? KW_CAUSE_WRITE : KW_CAUSE_READ,
        .address = address,
        .code = code,
    };
    const char *access = error & KW_FAULT_WRITE ? "wrote" : "read";
    const struct kw_domain *domain = kw_owner_of(address, &violation.detail);
    if (domain && kw_fixed.back_end.is_in(frame, local, domain)) {
        if (widen(frame, domain, address))
            return true;
        explain_overflow(domain, address);
        return false;
    }
    /* Only another confined library is kept out. */
    if (kw_is_confined(domain) && frame->info.si_code != SEGV_PKUERR)
        return false;
    violation.domain = domain;
    if (domain && kw_step_has_opened(local, domain))
        return false; /* No page is there, whatever the rights. */
    if (domain) {
        kw_violate(&violation, "%s 0x%lx in domain \"%s\" (%s)", access, address,
                   domain->rule->name, violation.detail);
        kw_step(frame, local, domain);
        return true;
    }
    if (!kw_is_outside((struct kw_range){address, 1})) {
        violation.detail = "the monitor";
        kw_fault(&violation, "%s 0x%lx in the monitor", access, address);
    }
    return false;
}
