/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/signals/audit.h"

#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/domains/tally.h"
#include "sdk/monitor/gates/view.h"

#define TRAP_FLAG 0x100UL
#define SITES 4096

struct site {
    uint64_t key; /* 0 while the record is free. */
    uint64_t count;
    uintptr_t code;
    enum kw_cause cause;
    uint8_t domain; /* Its number plus one. */
};

/* Audit mode promises nothing, so these needn't be guarded. */
static KW_PLAIN struct site sites[SITES];

uint64_t kw_borrowed_signals(void)
{
    if (kw_fixed.common_pkey)
        return KW_SIGNAL_BIT(SIGTRAP) | KW_SIGNAL_BIT(SIGSYS);
    return kw_granted(KW_GRANT_AUDIT) ? KW_SIGNAL_BIT(SIGTRAP) : 0;
}

/* Once the table is full, new sites share records, and go unreported. */
static struct site *site_for(uint64_t key)
{
    size_t at = key * 0x9e3779b97f4a7c15UL >> 32;
    for (size_t tries = 0; tries < SITES; tries++, at++) {
        uint64_t found = __sync_val_compare_and_swap(&sites[at % SITES].key, 0, key);
        if (!found || found == key)
            break;
    }
    return &sites[at % SITES];
}

static struct kw_violation violation_at(const struct site *site)
{
    return (struct kw_violation){
        .cause = site->cause,
        .domain = site->domain ? &kw_fixed.domains[(site->domain - 1) % KW_MAX_DOMAINS] : NULL,
        .code = site->code,
    };
}

static bool is_power_of_ten(uint64_t count)
{
    while (count % 10 == 0)
        count /= 10;
    return count == 1;
}

bool kw_audit_count(const struct kw_violation *violation)
{
    if (kw_tally_violation(violation))
        return false;
    uint8_t domain = violation->domain ? violation->domain->number + 1 : 0;
    struct site *site =
        site_for(violation->code << 16 | (uint64_t)domain << 8 | (uint8_t)violation->cause);
    uint64_t count = __atomic_add_fetch(&site->count, 1, __ATOMIC_RELAXED);
    if (count == 1) {
        site->code = violation->code;
        site->cause = violation->cause;
        site->domain = domain;
    } else if (is_power_of_ten(count)) {
        kw_report_count(violation, count, false);
    }
    return count == 1;
}

void kw_audit_finish(void)
{
    for (size_t i = 0; kw_granted(KW_GRANT_AUDIT) && i < SITES; i++) {
        struct kw_violation violation = violation_at(&sites[i]);
        if (sites[i].count > 1)
            kw_report_count(&violation, sites[i].count, true);
    }
}

void kw_step(struct kw_frame *frame, struct kw_local *local, const struct kw_domain *domain)
{
    struct kw_step *step = &local->step;
    if (!step->code) {
        *step = (struct kw_step){.code = kw_register(frame, REG_RIP), .mask = frame->context.mask};
        frame->context.mask = ~(KW_SIGNAL_BIT(SIGSEGV) | KW_SIGNAL_BIT(SIGTRAP));
        kw_set_register(frame, REG_EFL, kw_register(frame, REG_EFL) | TRAP_FLAG);
    }
    if (kw_fixed.pku) {
        uint32_t rights = kw_fp_rights(frame->context.fp);
        uint32_t bits = 3U << 2 * (domain ? domain->pkey : 0);
        step->opened |= rights & bits;
        kw_fp_set_rights(frame->context.fp, rights & ~bits);
    } else if (domain && !(step->opened >> domain->number & 1)) {
        step->opened |= 1U << domain->number;
        kw_view_borrow(domain);
    }
}

bool kw_step_has_opened(const struct kw_local *local, const struct kw_domain *domain)
{
    uint32_t bits = kw_fixed.pku ? 3U << 2 * domain->pkey : 1U << domain->number;
    return kw_granted(KW_GRANT_AUDIT) && local->step.code && (local->step.opened & bits);
}

/* Outside code can write the step's record, so this only ever takes rights away. */
bool kw_step_finished(struct kw_frame *frame, struct kw_local *local)
{
    struct kw_step *step = &local->step;
    if (frame->info.si_signo != SIGTRAP || !step->code)
        return false;
    if (kw_register(frame, REG_RIP) == step->code)
        return true; /* A string instruction traps at each round. */
    if (kw_fixed.pku)
        kw_fp_set_rights(frame->context.fp, kw_fp_rights(frame->context.fp) | step->opened);
    kw_each_domain (domain) {
        if (!kw_fixed.pku && (step->opened >> domain->number & 1))
            kw_view_return(domain);
    }
    frame->context.mask = step->mask & ~KW_SIGNAL_BIT(SIGSEGV);
    kw_set_register(frame, REG_EFL, kw_register(frame, REG_EFL) & ~TRAP_FLAG);
    step->code = 0;
    return true;
}
