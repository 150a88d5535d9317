/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/strands.h"

#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/report/report.h"

#define CODE_SEGMENT 0x33
#define PLAIN_FLAGS 0x202

/* At KW_TCB_RESUMED, in the order in which the gate takes them. */
static const int resumed[] = {REG_RAX, REG_RCX, REG_RDX, REG_R10,
                              REG_R11, REG_EFL, REG_RSP, REG_RIP};

static bool has_librarys_rights(const struct kw_frame *frame)
{
    return kw_fp_rights(frame->context.fp) & KW_NO_WRITE(0);
}

/* Leaves the thread either wholly inside, or where it raises the fence itself if it goes on in. */
static void settle(struct kw_frame *frame, struct kw_setting *setting,
                   const struct kw_domain *domain)
{
    uintptr_t fencing = kw_register(frame, REG_RIP) - KW_FENCING_SIZE;
    if (kw_runs_between(frame, kw_confined_resume, kw_confined_resume_end)) {
        const uintptr_t *words = (const uintptr_t *)(setting->thread_pointer + KW_TCB_RESUMED);
        for (size_t i = 0; i < KW_COUNT(resumed); i++)
            kw_set_register(frame, resumed[i], words[i]);
        kw_fixed.back_end.set_rights(frame, domain, false);
    } else if (!has_librarys_rights(frame) && (fencing == (uintptr_t)kw_confined_entering ||
                                               fencing == (uintptr_t)kw_confined_called ||
                                               fencing == (uintptr_t)kw_confined_served)) {
        kw_set_register(frame, REG_RIP, fencing);
    }
    /* With any other rights it is on its way out, or about to fail a gate's check. */
    setting->is_fenced = has_librarys_rights(frame);
}

void kw_strand_interrupted(struct kw_frame *frame, struct kw_thread *thread,
                           struct kw_setting *setting)
{
    struct kw_fence *fence = kw_fence_of(thread);
    uintptr_t thread_pointer = kw_thread_pointer();
    const struct kw_domain *domain = kw_runtime_at(thread_pointer);
    setting->is_fenced = __atomic_exchange_n(&fence->is_up, false, __ATOMIC_RELAXED);
    if (setting->is_fenced && (!domain || thread_pointer != fence->thread_pointer ||
                               (uint16_t)kw_register(frame, REG_CSGSFS) != CODE_SEGMENT))
        kw_gate_misused();
    if (!domain)
        return;
    const struct kw_strand *strand = kw_strand_with(thread_pointer, &thread->strand);
    if (!strand || strand->fence != fence)
        kw_gate_misused();
    setting->thread_pointer = thread_pointer;
    kw_load_thread_pointer(strand->programs_pointer);
    if (kw_fixed.tight_fence)
        settle(frame, setting, domain);
}

static void go_by_the_gate(struct kw_frame *frame, const struct kw_fence *fence,
                           uintptr_t thread_pointer)
{
    const struct kw_domain *domain = kw_runtime_at(thread_pointer);
    uintptr_t *words = (uintptr_t *)(thread_pointer + KW_TCB_RESUMED);
    if (!domain || !kw_in_arena(domain, (struct kw_range){(uintptr_t)words,
                                                          KW_COUNT(resumed) * sizeof(*words)}))
        kw_gate_misused();
    for (size_t i = 0; i < KW_COUNT(resumed); i++)
        words[i] = kw_register(frame, resumed[i]);
    kw_set_register(frame, REG_RAX, ~kw_lowerings[domain->number].opened);
    kw_set_register(frame, REG_RCX, 0);
    kw_set_register(frame, REG_RDX, 0);
    kw_set_register(frame, REG_R10, (uintptr_t)fence);
    kw_set_register(frame, REG_R11, domain->number);
    kw_set_register(frame, REG_EFL, PLAIN_FLAGS);
    kw_set_register(frame, REG_RIP, (uintptr_t)kw_confined_resume);
    kw_fixed.back_end.set_rights(frame, NULL, false);
}

void kw_strand_resumed(struct kw_frame *frame, const struct kw_thread *thread,
                       const struct kw_setting *setting)
{
    struct kw_fence *fence = kw_fence_of(thread);
    fence->thread_pointer = setting->thread_pointer;
    if (setting->is_fenced && kw_fixed.tight_fence)
        go_by_the_gate(frame, fence, setting->thread_pointer);
    else
        fence->is_up = setting->is_fenced;
    kw_load_thread_pointer(setting->thread_pointer);
}
