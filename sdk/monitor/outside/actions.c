/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/actions.h"

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/gates/syscalls.h"

#define SEGV_BIT KW_SIGNAL_BIT(SIGSEGV)
#define MIN_ALTSTACK 2048
#define RESUME_FLAG 0x10000UL
#define EXPOSE_TAGBITS 0x800
/* The kernel clears any other, so that a program can tell which it has. */
#define KNOWN_FLAGS                                                                                \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER |             \
     SA_RESETHAND | EXPOSE_TAGBITS | KW_SA_RESTORER)

/* Handlers run with the rights outside, so changing one gains nothing. */
KW_PLAIN struct kw_action kw_actions[KW_SIGNALS + 1];

uint64_t kw_borrowed_signals(void)
{
    uint64_t faults = KW_SIGNAL_BIT(SIGBUS) | KW_SIGNAL_BIT(SIGFPE) | KW_SIGNAL_BIT(SIGILL);
    if (kw_fixed.common_pkey)
        return KW_SIGNAL_BIT(SIGTRAP) | KW_SIGNAL_BIT(SIGSYS) | (kw_fixed.has_blind ? faults : 0);
    return kw_granted(KW_GRANT_AUDIT) ? KW_SIGNAL_BIT(SIGTRAP) : 0;
}

struct kw_action kw_monitor_action(unsigned long flags)
{
    return (struct kw_action){
        .handler = (uintptr_t)kw_fixed.back_end.signal_entry,
        .flags = (flags & ~(unsigned long)SA_NODEFER) | SA_SIGINFO | SA_ONSTACK | KW_SA_RESTORER,
        .restorer = (uintptr_t)kw_fresh_frame,
        .mask = ~0UL,
    };
}

void kw_actions_start_up(void)
{
    struct kw_action ours = kw_monitor_action(SA_RESTART);
    uint64_t segv = SEGV_BIT;
    uint64_t mask = 0;
    kw_syscall(SYS_rt_sigaction, SIGSEGV, &ours, &kw_actions[SIGSEGV], sizeof(mask));
    kw_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &segv, &mask, sizeof(mask));
    kw_local.segv_blocked = mask & SEGV_BIT;

    uint64_t borrowed = kw_borrowed_signals();
    for (int signal = 1; signal <= KW_SIGNALS; signal++) {
        if (borrowed & KW_SIGNAL_BIT(signal))
            kw_syscall(SYS_rt_sigaction, signal, &ours, &kw_actions[signal], sizeof(mask));
    }
    if (borrowed)
        kw_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &borrowed, 0, sizeof(mask));
}

/*
 * For each signal, the flags with which the kernel is known to hold the monitor's handler, or 0.
 * The upper half counts changes, so that of two at once neither is remembered.
 */
static KW_PLAIN uint64_t installed[KW_SIGNALS + 1];

static uint64_t forget_installed(long signal)
{
    uint64_t seen;
    do
        seen = __atomic_load_n(&installed[signal], __ATOMIC_RELAXED);
    while (!__sync_bool_compare_and_swap(&installed[signal], seen, (seen | UINT32_MAX) + 1));
    return (seen | UINT32_MAX) + 1;
}

static bool is_installed(long signal, const struct kw_action *ours)
{
    return (uint32_t)__atomic_load_n(&installed[signal], __ATOMIC_ACQUIRE) == ours->flags;
}

static long install(long signal, const struct kw_action *next, struct kw_action *old)
{
    uint64_t turn = forget_installed(signal);
    long result = kw_syscall(SYS_rt_sigaction, signal, next, old, sizeof(next->mask));
    bool lasts = !result && next->handler > (uintptr_t)SIG_IGN && !(next->flags & SA_RESETHAND);
    uint64_t known = turn | (lasts ? (uint32_t)next->flags : 0);
    if (!__sync_bool_compare_and_swap(&installed[signal], turn, known))
        forget_installed(signal);
    return result;
}

long kw_sigaction(long signal, const struct kw_action *action, struct kw_action *old, long size)
{
    if (signal < 1 || signal > KW_SIGNALS || signal == SIGKILL || signal == SIGSTOP ||
        size != sizeof(uint64_t))
        return kw_syscall(SYS_rt_sigaction, signal, action, old, size);

    struct kw_action previous = kw_actions[signal];
    struct kw_action wanted = previous;
    if (action && !kw_copy_argument(&wanted, action, sizeof(wanted)))
        return -EFAULT;
    wanted.flags &= KNOWN_FLAGS;
    struct kw_action ours = kw_monitor_action(wanted.flags);
    bool handled =
        wanted.handler > (uintptr_t)SIG_IGN || (kw_borrowed_signals() & KW_SIGNAL_BIT(signal));
    wanted.mask &= ~(KW_SIGNAL_BIT(SIGKILL) | KW_SIGNAL_BIT(SIGSTOP));
    if (action && (handled || signal == SIGSEGV))
        kw_actions[signal] = wanted;

    /* When one handler replaces another, the kernel often has nothing to change. */
    if (signal != SIGSEGV && !(handled && is_installed(signal, &ours))) {
        struct kw_action kernel = {0};
        long result = action ? install(signal, handled ? &ours : &wanted, &kernel)
                             : kw_syscall(SYS_rt_sigaction, signal, 0, &kernel, size);
        if (kw_failed(result))
            return result;
        if (kernel.restorer != ours.restorer)
            previous = kernel;
        else if (kernel.handler != ours.handler)
            previous.handler = kernel.handler; /* SA_RESETHAND has fired. */
    }
    return !old || kw_copy_argument(old, &previous, sizeof(*old)) ? 0 : -EFAULT;
}

uint64_t kw_adopt_mask(struct kw_local *local, uint64_t mask)
{
    local->segv_blocked = mask & SEGV_BIT;
    if (!local->segv_blocked && local->segv_pending) {
        local->segv_pending = false;
        kw_syscall(SYS_tgkill, kw_syscall(SYS_getpid), kw_syscall(SYS_gettid), SIGSEGV);
    }
    return mask & ~SEGV_BIT & ~kw_borrowed_signals();
}

KW_PLAIN bool kw_has_own_filter;

static bool keeps_altstack(const struct kw_context *context)
{
    stack_t stack = kw_altstack_at(&kw_local, (uintptr_t)context->registers[REG_RSP]);
    return context->altstack.ss_sp == stack.ss_sp && context->altstack.ss_size == stack.ss_size &&
           context->altstack.ss_flags == stack.ss_flags &&
           !((unsigned)stack.ss_flags & KW_SS_AUTODISARM);
}

/* Whether the frame lies right below the red zone of the stack that it returns to. */
static bool tops_its_stack(const struct kw_context *context)
{
    uintptr_t end = (uintptr_t)context->fp + kw_fp_size(context->fp);
    return (uintptr_t)context->registers[REG_RSP] - KW_RED_ZONE - end < 64;
}

/* popfq can't restore either flag. A page fault sets the second too, and does without it. */
static bool is_debugged(const struct kw_context *context)
{
    const struct kw_frame *frame =
        (const void *)((const char *)context - offsetof(struct kw_frame, context));
    uint64_t flags = (uint64_t)context->registers[REG_EFL];
    return (flags & KW_TRAP_FLAG) || ((flags & RESUME_FLAG) && frame->info.si_signo != SIGSEGV);
}

struct kw_departure kw_leave_handler(const struct kw_context *context)
{
    const struct kw_departure by_monitor = {0, -1};
    if (kw_has_own_filter || kw_local.segv_pending || !context->fp || !kw_is_xsave(context->fp) ||
        !tops_its_stack(context) || !keeps_altstack(context) || is_debugged(context))
        return by_monitor;
    uint32_t rights = kw_fp_rights(context->fp);
    if (rights & KW_NO_RIGHTS(0))
        return by_monitor;
    return (struct kw_departure){kw_adopt_mask(&kw_local, context->mask), rights};
}

long kw_sigprocmask(long how, const uint64_t *set, uint64_t *old, long size)
{
    if (size != sizeof(uint64_t) || (set && (how < SIG_BLOCK || how > SIG_SETMASK)))
        return kw_syscall(SYS_rt_sigprocmask, how, set, old, size);

    uint64_t before = kw_local.segv_blocked ? SEGV_BIT : 0;
    uint64_t asked = 0;
    if (set && !kw_copy_argument(&asked, set, sizeof(asked)))
        return -EFAULT;
    uint64_t passed = asked & ~SEGV_BIT & ~kw_borrowed_signals();
    if (set) {
        uint64_t after = how == SIG_BLOCK ? before | asked : asked;
        kw_adopt_mask(&kw_local, how == SIG_UNBLOCK ? before & ~asked : after);
    }
    long result = kw_syscall(SYS_rt_sigprocmask, how, set ? &passed : NULL, old, size);
    if (result == 0 && old)
        *old |= before;
    return result;
}

stack_t kw_altstack_at(const struct kw_local *local, uintptr_t sp)
{
    stack_t stack = local->altstack;
    if (!stack.ss_size)
        stack.ss_flags = SS_DISABLE;
    else if (!((unsigned)stack.ss_flags & KW_SS_AUTODISARM) &&
             kw_contains((struct kw_range){(uintptr_t)stack.ss_sp + 1, stack.ss_size}, sp))
        stack.ss_flags = SS_ONSTACK;
    return stack;
}

long kw_adopt_altstack(struct kw_local *local, stack_t wanted, uintptr_t sp)
{
    unsigned mode = (unsigned)wanted.ss_flags & ~KW_SS_AUTODISARM;
    if (kw_altstack_at(local, sp).ss_flags == SS_ONSTACK)
        return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
        return -EINVAL;
    if (mode != SS_DISABLE && wanted.ss_size < MIN_ALTSTACK)
        return -ENOMEM;
    wanted.ss_flags &= (int)KW_SS_AUTODISARM;
    local->altstack = mode == SS_DISABLE ? (stack_t){0} : wanted;
    return 0;
}

long kw_sigaltstack(const stack_t *stack, stack_t *old, uintptr_t sp)
{
    stack_t previous = kw_altstack_at(&kw_local, sp);
    if (stack) {
        stack_t wanted;
        if (!kw_copy_argument(&wanted, stack, sizeof(wanted)))
            return -EFAULT;
        uint64_t mask = kw_block_signals();
        long result = kw_adopt_altstack(&kw_local, wanted, sp);
        kw_restore_signals(mask);
        if (kw_failed(result))
            return result;
    }
    return !old || kw_copy_argument(old, &previous, sizeof(*old)) ? 0 : -EFAULT;
}
