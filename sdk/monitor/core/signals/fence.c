/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/fence.h"

#include "sdk/monitor/core/visits.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/fence.h"

#include <linux/audit.h>

#define BY_USER_DISPATCH 2 /* si_code */

bool kw_fence_arrived(struct kw_frame *frame)
{
    if (frame->info.si_signo != SIGSYS || frame->info.si_code != BY_USER_DISPATCH ||
        !kw_fixed.common_pkey)
        return false;
    const struct kw_domain *domain = kw_confined_with(kw_fp_rights(frame->context.fp));
    if (!domain)
        return false;
    uintptr_t code = kw_register(frame, REG_RIP);
    uintptr_t sp = kw_register(frame, REG_RSP) - KW_RED_ZONE - sizeof(uintptr_t);
    bool native = frame->info.si_arch == AUDIT_ARCH_X86_64;
    long error = kw_fence_judge(domain, native ? frame->info.si_syscall : -1, code);
    if (error || !native || !kw_contains(domain->stacks, sp) ||
        !kw_contains(domain->stacks, sp + sizeof(code))) {
        kw_set_register(frame, REG_RAX, (uintptr_t)-EPERM);
        return true;
    }
    kw_visit_copy(domain, (void *)sp, &code, sizeof(code));
    kw_set_register(frame, REG_RSP, sp);
    kw_set_register(frame, REG_RIP, (uintptr_t)kw_fence_pass);
    return true;
}

void kw_fence_resume(const struct kw_frame *frame, struct kw_local *local)
{
    if (!kw_fixed.common_pkey)
        return;
    local->fenced = kw_confined_with(kw_fp_rights(frame->context.fp)) ||
                    kw_runs_between(frame, kw_lowerings_start, kw_lowerings_end);
}
