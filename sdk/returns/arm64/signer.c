/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/returns/arm64/signer.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/returns/arm64/entry.h"
#include "sdk/returns/arm64/report.h"
#include "sdk/returns/patcher/patch.h"

#include <sys/auxv.h>
#include <ucontext.h>

/* AUTIASP, or with this bit AUTIBSP. */
#define AUTIASP 0xd50323bfU
#define B_KEY 0x40U

typedef void handler_fn(int signal, siginfo_t *info, ucontext_t *context);

/* The kernel's struct sigaction. */
struct action {
    handler_fn *handler;
    unsigned long flags;
    uintptr_t restorer;
    uint64_t mask;
};

struct kw_signer kw_signer;

static struct action swap_action(int signal, const struct action *action)
{
    struct action old = {0};
    kw_syscall(SYS_rt_sigaction, signal, action, &old, sizeof(old.mask));
    return old;
}

static uintptr_t site_of(const struct kw_registers *registers,
                         const struct kw_sign_failure *failure)
{
    bool by_slot = failure->code == (uintptr_t)kw_slot_check_trap;
    return by_slot ? kw_a64_site_of(registers->link) : failure->code;
}

void kw_on_fault(const struct kw_registers *registers, const struct kw_sign_failure *failure)
{
    kw_report_fault(site_of(registers, failure), failure->pointer);
}

void kw_on_audit(const struct kw_registers *registers, const struct kw_sign_failure *failure)
{
    kw_report_audit(site_of(registers, failure), failure->pointer);
}

/*
 * A CPU with FEAT_FPAC traps in the check, with SIGILL. An older one spoils the address, and the
 * return faults, by when it is no longer known from where.
 */
static bool is_failed_check(int signal, const siginfo_t *info, const mcontext_t *state)
{
    if (info->si_code <= 0)
        return false;
    if (signal == SIGILL)
        return (*(const uint32_t *)state->pc & ~B_KEY) == AUTIASP;
    return state->pc > KW_SIGN_ADDRESS_MASK &&
           ((state->pc ^ state->regs[30]) & KW_SIGN_ADDRESS_MASK) == 0;
}

/* Not ours: a fault comes again, and a signal that was sent is sent again. */
static void pass_on(int signal, const siginfo_t *info)
{
    swap_action(signal, &(struct action){0});
    if (info->si_code <= 0 || info->si_code == SI_KERNEL)
        kw_syscall(SYS_tgkill, kw_syscall(SYS_getpid), kw_syscall(SYS_gettid), signal);
}

static void enforce_hardware_check(int signal, siginfo_t *info, ucontext_t *context)
{
    const mcontext_t *state = &context->uc_mcontext;
    if (is_failed_check(signal, info, state))
        kw_report_fault(signal == SIGILL ? state->pc : 0, state->regs[30]);
    pass_on(signal, info);
}

static void audit_hardware_check(int signal, siginfo_t *info, ucontext_t *context)
{
    mcontext_t *state = &context->uc_mcontext;
    if (!is_failed_check(signal, info, state)) {
        pass_on(signal, info);
        return;
    }
    kw_report_audit(signal == SIGILL ? state->pc : 0, state->regs[30]);
    state->regs[30] &= KW_SIGN_ADDRESS_MASK;
    state->pc = signal == SIGILL ? state->pc + 4 : state->regs[30];
}

/*
 * The CPU stops the return by itself. This only adds the event, until the program takes over.
 * Signals are blocked meanwhile, since a handler that jumped away would keep the process alive.
 */
static void watch(int signal)
{
    struct action action = {
        .handler = kw_asked(KW_GRANT_AUDIT) ? audit_hardware_check : enforce_hardware_check,
        .flags = SA_SIGINFO,
        .mask = UINT64_MAX,
    };
    if (!swap_action(signal, NULL).handler)
        swap_action(signal, &action);
}

static void on_no_module(int signal, siginfo_t *info, ucontext_t *context)
{
    (void)signal;
    (void)info;
    if (context->uc_mcontext.pc != (uintptr_t)kw_call_start)
        kw_die(SIGILL, true);
    context->uc_mcontext.regs[0] = -ENOSYS;
    context->uc_mcontext.pc += 4;
}

/* Asks by the call itself, since a service may see neither /sys nor /dev. */
static long start_module(long flags)
{
    uint64_t illegal = 1UL << (SIGILL - 1);
    uint64_t mask = 0;
    struct action old =
        swap_action(SIGILL, &(struct action){.handler = on_no_module, .flags = SA_SIGINFO});
    kw_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &illegal, &mask, sizeof(mask));
    long result = kw_call_start(KW_SIGN_VERSION,
                                flags & KW_SIGN_AUDIT ? kw_audit_entry : kw_fault_entry, flags);
    kw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof(mask));
    swap_action(SIGILL, &old);
    return result;
}

static const char *explain(long error)
{
    switch (-error) {
    case ENOSYS:
    case EAGAIN:
        return "this CPU has no pointer authentication, and keywall.ko isn't loaded; run "
               "\"modprobe keywall\"";
    case EPROTO:
        return "the loaded keywall.ko is of another release";
    default:
        return kw_error_text(error);
    }
}

static void choose_signer(void)
{
    if (kw_auxv(AT_HWCAP) & HWCAP_PACA) {
        kw_signer.backend = KW_BACKEND_PAUTH;
        watch(SIGSEGV);
        watch(SIGILL);
        return;
    }
    bool served = kw_asked(KW_GRANT_SERVICE_CORE);
    long flags = kw_asked(KW_GRANT_AUDIT) ? KW_SIGN_AUDIT : 0;
    long page = served ? start_module(flags | KW_SIGN_SERVICE_CORE) : -ENODEV;
    if (page == -ENODEV) {
        served = false;
        page = start_module(flags);
    }
    if (kw_failed(page))
        kw_refuse("can't sign return addresses: %s", explain(page));
    kw_signer.backend = served ? KW_BACKEND_SERVICE_CORE : KW_BACKEND_TRAP;
    kw_signer.slots = (struct kw_sign_slot *)page;
}

void kw_signer_start_up(void)
{
    choose_signer();
    long result =
        kw_mprotect((struct kw_range){(uintptr_t)&kw_signer, sizeof(kw_signer)}, PROT_READ);
    if (kw_failed(result))
        kw_refuse("can't protect the monitor's data: %s", kw_error_text(result));
}
