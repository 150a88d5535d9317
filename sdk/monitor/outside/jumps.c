/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/jumps.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/inside/unwind.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/runtimes.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/crossings.h"
#include "sdk/monitor/report/report.h"

/* glibc keeps rsp in word 6, XORed with the thread's pointer guard and rotated. */
static uintptr_t saved_sp(const struct __jmp_buf_tag *target)
{
    uintptr_t mangled = (uintptr_t)target->__jmpbuf[6];
    uintptr_t guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return (mangled >> 17 | mangled << 47) ^ guard;
}

struct jump {
    struct __jmp_buf_tag target;
    kw_longjmp_function *function;
    int value;
};

static _Noreturn void finish_jump(struct jump *jump)
{
    kw_crossings_abandon(saved_sp(&jump->target));
    jump->function(&jump->target, jump->value);
    __builtin_trap();
}

static _Noreturn void jump_with(kw_longjmp_function *function, struct __jmp_buf_tag *target,
                                int value)
{
    const struct kw_domain *domain = kw_current_domain();
    struct kw_slot *slot = domain ? kw_slot_at(domain, kw_stack_pointer()) : NULL;
    if (!slot && (!kw_stack_owner(saved_sp(target)) || kw_runtime_at(saved_sp(target))))
        kw_crossings_abandon(saved_sp(target));
    if (!slot || kw_contains(domain->stacks, saved_sp(target))) {
        function(target, value);
        __builtin_trap();
    }
    if (kw_is_strict(domain))
        kw_gate_fault(domain, "left an entry point by longjmp");
    /* The buffer may lie in the domain. A cancellation buffer has no room for a signal mask. */
    struct jump *jump = (struct jump *)((slot->caller_sp - sizeof(*jump)) & -16UL);
    slot->caller_sp = (uintptr_t)jump - sizeof(uintptr_t);
    memcpy(&jump->target, target,
           target->__mask_was_saved ? sizeof(*target)
                                    : offsetof(struct __jmp_buf_tag, __saved_mask));
    jump->function = function;
    jump->value = value;
    kw_slot_continue_outside(slot);
    uintptr_t gate_exit = ((const uintptr_t *)slot->top)[-1];
    kw_exit_gate(slot, gate_exit, (uintptr_t)jump, (uintptr_t)finish_jump);
}

void kw_longjmp(struct __jmp_buf_tag *target, int value)
{
    jump_with(kw_libc.longjmp, target, value);
}

void kw_longjmp_checked(struct __jmp_buf_tag *target, int value)
{
    jump_with(kw_libc.longjmp_checked, target, value);
}
