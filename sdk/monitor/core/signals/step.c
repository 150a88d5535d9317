/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/step.h"

#include "sdk/monitor/base/lock.h"

void kw_step(struct kw_frame *frame, struct kw_local *local, const struct kw_domain *domain)
{
    struct kw_step *step = &local->step;
    if (!step->code) {
        *step = (struct kw_step){.code = kw_register(frame, REG_RIP), .mask = frame->context.mask};
        frame->context.mask = ~(KW_SIGNAL_BIT(SIGSEGV) | KW_SIGNAL_BIT(SIGTRAP));
        kw_set_register(frame, REG_EFL, kw_register(frame, REG_EFL) | KW_TRAP_FLAG);
    }
    kw_fixed.back_end.begin_step(frame, domain, &step->opened);
}

bool kw_step_has_opened(const struct kw_local *local, const struct kw_domain *domain)
{
    uint32_t bits = kw_fixed.back_end.step_bits(domain);
    return kw_granted(KW_GRANT_AUDIT) && local->step.code && (local->step.opened & bits);
}

/* Outside code can write the step's record, so this only ever takes rights away. */
bool kw_step_finished(struct kw_frame *frame, struct kw_local *local)
{
    struct kw_step *step = &local->step;
    if (frame->info.si_signo != SIGTRAP || !step->code)
        return false;
    /* A string instruction traps at each round. A confined library's must be judged at each. */
    if (kw_register(frame, REG_RIP) == step->code && !(step->opened & KW_NO_RIGHTS(0)))
        return true;
    kw_fixed.back_end.end_step(frame, step->opened);
    frame->context.mask = step->mask & ~KW_SIGNAL_BIT(SIGSEGV);
    kw_set_register(frame, REG_EFL, kw_register(frame, REG_EFL) & ~KW_TRAP_FLAG);
    step->code = 0;
    return true;
}
