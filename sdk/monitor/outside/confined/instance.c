/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/instance.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/outside/actions.h"

#include <linux/prctl.h>

void kw_fence_start(const struct kw_domain *domain)
{
    stack_t stack = {0};
    kw_syscall(SYS_sigaltstack, 0, &stack);
    const struct kw_thread *thread = kw_thread_at((uintptr_t)stack.ss_sp);
    if (!thread)
        kw_crash("called domain \"%s\" from a thread that libc didn't set up", domain->rule->name);
    struct kw_fence *fence = kw_fence_of(thread);
    if (!kw_local.fence)
        *(kw_local.fence = fence) = (struct kw_fence){0};
    fence->tid = (int)kw_syscall(SYS_gettid);
    size_t exempt = kw_fixed.tight_fence ? 0 : (size_t)(kw_stubs_start - __ehdr_start);
    long result = kw_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON,
                             exempt ? __ehdr_start : NULL, exempt, &fence->is_up);
    if (kw_failed(result))
        kw_refuse("can't stop the system calls of confined domain \"%s\": Syscall User Dispatch "
                  "(Linux 5.11): %s",
                  domain->rule->name, kw_error_text(result));
    kw_local.has_fence = true;
}

uint64_t kw_hold_off_handlers(void)
{
    uint64_t others = ~(KW_SIGNAL_BIT(SIGSEGV) | kw_borrowed_signals());
    uint64_t before = 0;
    kw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &others, &before, sizeof(before));
    return before;
}

static bool is_to_fail(const struct kw_domain *domain)
{
    return domain->rule->flags & KW_DOMAIN_FAILS;
}

bool kw_instance_hold(const struct kw_domain *domain)
{
    size_t number = domain->number;
    if (!is_to_fail(domain))
        return true;
    if (!kw_local.has_fence)
        kw_fence_start(domain);
    __atomic_add_fetch(&kw_local.fence->busy[number], 1, __ATOMIC_SEQ_CST);
    if (kw_has_failed(domain)) {
        kw_instance_release(domain);
        return false;
    }
    if (kw_local.instances[number] != kw_runtimes[number].instance)
        kw_local.strands[number] = 0;
    kw_local.instances[number] = kw_runtimes[number].instance;
    return true;
}

void kw_instance_release(const struct kw_domain *domain)
{
    if (!is_to_fail(domain))
        return;
    __atomic_sub_fetch(&kw_local.fence->busy[domain->number], 1, __ATOMIC_SEQ_CST);
    /* A signal that was sent to rouse the thread must come now, and not in the program's code. */
    for (bool is_due = kw_has_failed(domain); is_due; kw_syscall(SYS_sched_yield))
        is_due = __atomic_load_n(&kw_local.fence->is_being_roused, __ATOMIC_SEQ_CST);
}

void kw_escape(struct kw_crossing *crossing)
{
    __builtin_longjmp(crossing->escape, 1);
}

void kw_stop(const struct kw_violation *violation, const char *format, ...)
{
    const struct kw_domain *domain = violation->domain;
    struct kw_runtime *runtime = &kw_runtimes[domain->number];
    struct kw_crossing *crossing = kw_local.crossing;
    bool is_fatal = !runtime->can_fail || !crossing || crossing->domain != domain ||
                    !kw_local.fence->busy[domain->number];
    bool is_first = is_fatal || !__atomic_exchange_n(&runtime->has_failed, true, __ATOMIC_SEQ_CST);
    va_list arguments;
    va_start(arguments, format);
    if (is_first)
        kw_announce(violation, is_fatal, format, arguments);
    va_end(arguments);
    if (is_fatal)
        kw_die(SIGSEGV, false);
    /* The monitor's own calls, such as one that frees a result, belong to the call around them. */
    for (struct kw_crossing *one = crossing; one; one = one->outer)
        one->is_culprit |= is_first && one->domain == domain;
    kw_escape(crossing);
}

void kw_stop_for(const struct kw_domain *domain, const char *what)
{
    kw_stop(&(struct kw_violation){.cause = KW_CAUSE_GATE, .domain = domain, .detail = what},
            "%s in domain \"%s\"", what, domain->rule->name);
}
