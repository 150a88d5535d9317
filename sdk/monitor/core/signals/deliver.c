/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Every signal arrives here, on the thread's signal stack, with the monitor's rights and all
 * signals blocked. The code edits the kernel's frame, and rt_sigreturn then takes the thread to
 * the program's handler, or back to what that handler interrupted.
 */
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/returns/shadow.h"
#include "sdk/monitor/core/signals/blind.h"
#include "sdk/monitor/core/signals/confined.h"
#include "sdk/monitor/core/signals/fault.h"
#include "sdk/monitor/core/signals/parking.h"
#include "sdk/monitor/core/signals/step.h"
#include "sdk/monitor/core/signals/strands.h"
#include "sdk/monitor/core/visits.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/lookup/threads.h"
#include "sdk/monitor/outside/actions.h"
#include "sdk/monitor/outside/confined/strays.h"
#include "sdk/monitor/outside/writable_code.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

#define SIGCANCEL 32
#define FLAGS_CLEARED_FOR_HANDLER 0x10500UL /* RF, DF and TF. */

struct arrival {
    struct kw_frame *frame;
    struct kw_thread *thread;
    struct kw_local *local;
    struct kw_setting *setting;
    bool inside; /* The thread had more than the rights outside. */
};

static void *checked(struct kw_range range, const struct kw_domain *own)
{
    bool on_own_stack =
        own && kw_contains(own->stacks, range.start) && kw_contains(own->stacks, kw_end(range));
    /* See core/signals/strayed.h. The program may write that memory anyway. */
    const struct kw_domain *runtime = kw_runtime_at(range.start);
    if (!on_own_stack && !kw_is_outside(range) && !(runtime && kw_in_arena(runtime, range)))
        kw_fault(&(struct kw_violation){.cause = KW_CAUSE_WRITE, .address = range.start},
                 "aimed a signal frame at protected memory");
    return (void *)range.start;
}

/* Outside code chooses the TLS base, so the address is fixed once, and checked. */
static struct kw_local *thread_local_state(void)
{
    uintptr_t address = (uintptr_t)&kw_local;
    __asm__("" : "+r"(address));
    return checked((struct kw_range){address, sizeof(kw_local)}, NULL);
}

/* The protect domain on whose stack the thread is running, or NULL. */
static const struct kw_domain *running_library(const struct arrival *arrival)
{
    const struct kw_domain *domain = kw_stack_owner(kw_register(arrival->frame, REG_RSP));
    if (!arrival->inside || !domain || !domain->rule || domain->rule->kind != KW_KIND_PROTECT)
        return NULL;
    return kw_fixed.back_end.is_in(arrival->frame, arrival->local, domain) ? domain : NULL;
}

/* Where the thread's stack stood when it was last outside. */
static uintptr_t outside_sp(const struct arrival *arrival)
{
    uintptr_t sp = kw_register(arrival->frame, REG_RSP);
    if (arrival->setting->thread_pointer)
        return arrival->local->confined_sp;
    const struct kw_domain *owner = arrival->inside ? kw_stack_owner(sp) : NULL;
    if (owner && owner->number == KW_MONITOR) {
        sp = owner->slots->caller_sp;
        owner = kw_stack_owner(sp);
    }
    if (owner && owner->rule && !kw_is_confined(owner))
        kw_visit_copy(owner, &sp, &kw_slot_at(owner, sp)->caller_sp, sizeof(sp));
    return sp;
}

/* The stack of a library that the thread stays in is closed to the monitor. */
static void transfer(const struct kw_domain *stay, void *to, const void *from, size_t size)
{
    if (stay)
        kw_visit_copy(stay, to, from, size);
    else
        memcpy(to, from, size);
    KW_COPIED();
}

static void hide_registers(struct kw_frame *frame, uintptr_t sp)
{
    for (int name = REG_R8; name <= REG_RIP; name++)
        kw_set_register(frame, name, 0);
    kw_set_register(frame, REG_RSP, sp);
    kw_set_register(frame, REG_EFL, 0x202);
    kw_fp_erase(frame->context.fp);
    kw_fixed.back_end.set_rights(frame, NULL, true);
}

static bool switches_stack(stack_t altstack, struct kw_action action)
{
    return (action.flags & SA_ONSTACK) && !(altstack.ss_flags & (SS_DISABLE | SS_ONSTACK));
}

static bool catches_segv(const struct kw_local *local, struct kw_action action)
{
    return !local->segv_blocked && action.handler > (uintptr_t)SIG_IGN;
}

/* Has the kernel write to each page of the range, which is about to be overwritten. */
static bool is_writable(struct kw_range range)
{
    for (uintptr_t at = range.start; at + sizeof(uint64_t) <= kw_end(range);
         at = kw_page_up(at + 1)) {
        if (kw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, at, sizeof(uint64_t)) == -EFAULT)
            return false;
    }
    return true;
}

/* False, with nothing changed, if the stack has no room for the frame. */
static bool start_handler(const struct arrival *arrival, int signal, struct kw_action action)
{
    struct kw_frame *frame = arrival->frame;
    struct kw_local *local = arrival->local;
    /* glibc cancels a thread by unwinding from this handler, through the library's frames. */
    const struct kw_domain *stay = signal == SIGCANCEL ? running_library(arrival) : NULL;
    uintptr_t sp = stay ? kw_register(frame, REG_RSP) : outside_sp(arrival);
    stack_t altstack = kw_altstack_at(local, sp);
    bool switching = !stay && switches_stack(altstack, action);

    size_t fp_size = kw_fp_size(frame->context.fp);
    uintptr_t top = switching ? (uintptr_t)altstack.ss_sp + altstack.ss_size : sp - KW_RED_ZONE;
    uintptr_t fp = (top - fp_size) & -64UL;
    uintptr_t start = ((fp - sizeof(*frame)) & -16UL) - sizeof(uintptr_t);
    if ((switching || altstack.ss_flags == SS_ONSTACK) && start <= (uintptr_t)altstack.ss_sp)
        return false;
    struct kw_frame *copy = checked((struct kw_range){start, top - start}, stay);
    /* A fault here ends the process, as it should unless SIGSEGV is caught on the other stack. */
    struct kw_action on_segv = kw_actions[SIGSEGV];
    if (!stay && catches_segv(local, on_segv) && switches_stack(altstack, on_segv) != switching &&
        !is_writable(kw_between(start, top)))
        return false;

    kw_unpark(arrival->thread, start, NULL, NULL);
    if (arrival->inside && !stay) {
        kw_park(arrival->thread, frame, start,
                (struct kw_suspended){kw_fixed.back_end.suspend(), arrival->setting->is_fenced,
                                      arrival->setting->thread_pointer});
        local->has_parked = true;
        arrival->setting->is_fenced = false;
        arrival->setting->thread_pointer = 0;
        hide_registers(frame, sp);
    }
    uint64_t mask = frame->context.mask | (local->segv_blocked ? KW_SIGNAL_BIT(SIGSEGV) : 0);
    struct kw_frame draft;
    struct kw_frame *shown = stay ? &draft : copy;
    *shown = *frame;
    shown->return_address =
        (uintptr_t)(arrival->inside ? kw_signal_return : kw_fixed.back_end.outside_return);
    shown->context.altstack = altstack;
    shown->context.mask = mask;
    shown->context.fp = (struct kw_fp_state *)fp;
    if (stay)
        transfer(stay, copy, &draft, sizeof(draft));
    transfer(stay, (void *)fp, frame->context.fp, fp_size);
    if ((unsigned)altstack.ss_flags & KW_SS_AUTODISARM)
        local->altstack = (stack_t){0};

    mask |= action.mask | (action.flags & SA_NODEFER ? 0 : KW_SIGNAL_BIT(signal));
    frame->context.mask = kw_adopt_mask(local, mask);
    kw_set_register(frame, REG_RIP, action.handler);
    kw_set_register(frame, REG_RSP, start);
    kw_set_register(frame, REG_RDI, (uintptr_t)signal);
    kw_set_register(frame, REG_RSI, (uintptr_t)&copy->info);
    kw_set_register(frame, REG_RDX, (uintptr_t)&copy->context);
    kw_set_register(frame, REG_RAX, 0);
    kw_set_register(frame, REG_EFL, kw_register(frame, REG_EFL) & ~FLAGS_CLEARED_FOR_HANDLER);
    kw_fp_reset(frame->context.fp);
    kw_fixed.back_end.set_rights(frame, stay, true);
    return true;
}

static void start_segv_handler(const struct arrival *arrival, struct kw_action action)
{
    if (action.flags & SA_RESETHAND)
        kw_actions[SIGSEGV].handler = (uintptr_t)SIG_DFL;
    if (!start_handler(arrival, SIGSEGV, action))
        kw_die(SIGSEGV, false);
}

/* As in the kernel, a signal whose frame doesn't fit is lost, and raises SIGSEGV. */
static void deliver(const struct arrival *arrival, int signal, struct kw_action action)
{
    if (start_handler(arrival, signal, action))
        return;
    action = kw_actions[SIGSEGV];
    if (!catches_segv(arrival->local, action))
        kw_die(SIGSEGV, false);
    arrival->frame->info = (siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL};
    start_segv_handler(arrival, action);
}

static void load_registers(struct kw_frame *frame, uintptr_t from, const struct kw_domain *stay)
{
    size_t size = kw_fp_size(frame->context.fp);
    const void *state = checked((struct kw_range){from, size}, stay);
    uint64_t fetched[stay ? size / sizeof(uint64_t) + 1 : 1];
    if (stay)
        transfer(stay, fetched, state, size);
    kw_fp_load(frame->context.fp, stay ? (const void *)fetched : state);
}

/* The handler chooses the registers and the mask, but never our rights or a place in a domain. */
static void finish_handler(const struct arrival *arrival)
{
    struct kw_frame *frame = arrival->frame;
    const struct kw_domain *stay = running_library(arrival);
    uintptr_t start = kw_register(frame, REG_RSP) - sizeof(uintptr_t);
    const struct kw_frame *copy = checked((struct kw_range){start, sizeof(*copy)}, stay);
    struct kw_context context;
    if (stay)
        transfer(stay, &context, &copy->context, sizeof(context));
    else
        context = copy->context;
    KW_COPIED();
    frame->context.mask = kw_adopt_mask(arrival->local, context.mask);
    kw_adopt_altstack(arrival->local, context.altstack, start);

    struct kw_suspended suspended;
    if (kw_unpark(arrival->thread, start, frame, &suspended)) {
        kw_fixed.back_end.resume(suspended.view);
        arrival->setting->is_fenced = suspended.fenced;
        arrival->setting->thread_pointer = suspended.thread_pointer;
        return;
    }
    memcpy(frame->context.registers, context.registers, (REG_EFL + 1) * sizeof(greg_t));
    if (context.fp)
        load_registers(frame, (uintptr_t)context.fp, stay);
    else
        kw_fp_reset(frame->context.fp);
    kw_fixed.back_end.set_rights(frame, stay, !context.fp);
}

/* Only the general registers are left to load. The thread is outside, and so may choose any. */
static void finish_own_return(struct kw_frame *frame)
{
    if (!kw_runs_between(frame, kw_own_return_unmasked, kw_own_return_last))
        return;
    uintptr_t start = kw_register(frame, REG_RSP);
    const struct kw_context *context = checked((struct kw_range){start, sizeof(*context)}, NULL);
    memcpy(frame->context.registers, context->registers, (REG_EFL + 1) * sizeof(greg_t));
    KW_COPIED();
}

/* With the kernel's own action in place, the instruction faults again, now for good. */
static void crash_by_default(const struct arrival *arrival, bool from_cpu)
{
    struct kw_action fatal = {0};
    /* A core file would hold the domain's registers. The hooks allow none at all. */
    bool core_file = !arrival->inside && !kw_fixed.hooks;
    if (!core_file || !from_cpu)
        kw_die(SIGSEGV, core_file);
    kw_syscall(SYS_rt_sigaction, SIGSEGV, &fatal, 0, sizeof(uint64_t));
}

/* A domain that holds a lock blocks all but SIGSEGV, and must not meet the program's handlers. */
static bool holds_off_handlers(const struct arrival *arrival)
{
    uint64_t open = KW_SIGNAL_BIT(SIGSEGV) | KW_SIGNAL_BIT(SIGKILL) | KW_SIGNAL_BIT(SIGSTOP);
    return arrival->inside && (arrival->frame->context.mask | open) == UINT64_MAX;
}

/* Memory that is writable and executable in turn. The work is done outside, as by a handler. */
static bool turn_page(const struct arrival *arrival)
{
    siginfo_t *info = &arrival->frame->info;
    uintptr_t page = kw_page_down((uintptr_t)info->si_addr);
    struct kw_action action = {.handler = (uintptr_t)kw_turn_page, .mask = UINT64_MAX};
    if (info->si_code != SEGV_ACCERR || holds_off_handlers(arrival) ||
        !(kw_register(arrival->frame, REG_ERR) & (KW_FAULT_WRITE | KW_FAULT_FETCH)) ||
        !kw_has_writable_code((struct kw_range){page, KW_PAGE}))
        return false;
    info->si_errno = kw_page_down(kw_register(arrival->frame, REG_RIP)) == page;
    return start_handler(arrival, SIGSEGV, action);
}

static bool confined_arrived(const struct arrival *arrival)
{
    enum kw_verdict verdict =
        kw_fixed.common_pkey ? kw_handle_confined(arrival->frame, arrival->setting) : KW_NOT_OURS;
    struct kw_action action = {.handler = (uintptr_t)kw_stray_access, .mask = UINT64_MAX};
    return verdict == KW_STRAY ? start_handler(arrival, SIGSEGV, action) : verdict == KW_GOES_ON;
}

/* It stays the program's own fault, as natively. */
static void explain_crash(const struct arrival *arrival)
{
    const struct kw_domain *domain = kw_runtime_at(arrival->setting->thread_pointer);
    uintptr_t code = kw_register(arrival->frame, REG_RIP);
    const struct kw_object *object = kw_object_at(code);
    if (domain)
        kw_warn("crashed in confined domain \"%s\" (%s), at %s+0x%lx", domain->rule->name,
                kw_protected_library_name(domain), object ? object->name : "",
                object ? code - object->image.base : code);
}

static void segv_arrived(const struct arrival *arrival)
{
    /* Or forged by rt_sigqueueinfo, at any instruction: nothing below may skip a gate's check. */
    bool from_cpu = arrival->frame->info.si_code > 0;
    if (from_cpu && kw_register(arrival->frame, REG_RIP) == (uintptr_t)kw_signal_return &&
        !arrival->setting->thread_pointer) {
        finish_handler(arrival);
        return;
    }
    bool probing = kw_runs_between(arrival->frame, kw_copy_argument_start, kw_copy_argument_end);
    if (from_cpu && ((!probing && confined_arrived(arrival)) ||
                     kw_handle_fault(arrival->frame, arrival->local) || turn_page(arrival)))
        return;
    if (from_cpu && probing) {
        kw_set_register(arrival->frame, REG_RIP, (uintptr_t)kw_copy_argument_end);
        return;
    }
    if (from_cpu)
        explain_crash(arrival);

    struct kw_action action = kw_actions[SIGSEGV];
    if (!from_cpu && action.handler == (uintptr_t)SIG_IGN)
        return;
    bool held_off = holds_off_handlers(arrival);
    if (!from_cpu && (arrival->local->segv_blocked || held_off))
        arrival->local->segv_pending = true;
    else if (!held_off && catches_segv(arrival->local, action))
        start_segv_handler(arrival, action);
    else
        crash_by_default(arrival, from_cpu);
}

/* The monitor's handler stays in place for these, whatever the program's action is. */
static void borrowed_arrived(const struct arrival *arrival, int signal)
{
    struct kw_action action = kw_actions[signal];
    if (kw_step_finished(arrival->frame, arrival->local) ||
        (signal == SIGSYS && confined_arrived(arrival)))
        return;
    if (action.handler > (uintptr_t)SIG_IGN)
        deliver(arrival, signal, action);
    else if (action.handler == (uintptr_t)SIG_DFL || arrival->frame->info.si_code > 0)
        kw_die(signal, !arrival->inside);
}

/* Apart, so that no thread-local address is worked out before the thread pointer is the program's.
 */
static __attribute__((noinline)) void handle(struct kw_frame *frame, struct kw_thread *thread,
                                             struct kw_setting *setting)
{
    setting->local = thread_local_state();
    struct arrival arrival = {frame, thread, setting->local, setting, false};
    if (kw_fixed.has_blind && kw_handle_blind(frame, setting))
        return;
    if (!kw_is_blind(kw_runtime_at(setting->thread_pointer)))
        kw_shadow_interrupted(frame);
    arrival.inside = setting->thread_pointer || kw_fixed.back_end.is_inside(frame, arrival.local);
    if (!arrival.inside)
        finish_own_return(frame);

    int signal = frame->info.si_signo;
    if (signal == SIGSEGV)
        segv_arrived(&arrival);
    else if (signal >= 1 && signal <= KW_SIGNALS && (kw_borrowed_signals() & KW_SIGNAL_BIT(signal)))
        borrowed_arrived(&arrival, signal);
    else if (signal >= 1 && signal <= KW_SIGNALS)
        deliver(&arrival, signal, kw_actions[signal]);
}

void kw_signal_arrived(struct kw_frame *frame)
{
    struct kw_thread *thread = kw_thread_at((uintptr_t)frame);
    struct kw_setting setting = {0};
    if (!thread)
        kw_crash("a signal reached a thread or alternate stack that libc didn't set up");
    if (kw_fixed.common_pkey)
        kw_strand_interrupted(frame, thread, &setting);
    handle(frame, thread, &setting);
    if (setting.thread_pointer)
        kw_strand_resumed(frame, thread, &setting);
}
