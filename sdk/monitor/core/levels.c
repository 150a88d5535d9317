/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/levels.h"

#include "sdk/monitor/base/cpu.h"
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/memory/pages.h"

#include <linux/prctl.h>

#define NEED_HOOKS (KW_ALL_GUARDS & ~(KW_GUARD_BIT(KEY_SWITCHES) | NEED_OWN_LIBC))
/* On the mprotect back end any code can open a domain. These are what the hooks hold even so. */
#define HOLD_WITHOUT_KEYS                                                                          \
    (KW_GUARD_BIT(DEBUGGING) | KW_GUARD_BIT(ASYNC_MEMORY) | KW_GUARD_BIT(SET_MM) |                 \
     KW_GUARD_BIT(START_UP))
#define NEED_SEALS (KW_GUARD_BIT(DOMAIN_PAGES) | KW_GUARD_BIT(NEW_PAGES))
#define NEED_PRIVATE_FRAMES (KW_GUARD_BIT(SIGNAL_RETURN) | KW_GUARD_BIT(SIGNAL_DELIVERY))
#define NEED_NO_WRITABLE_CODE                                                                      \
    (KW_GUARD_BIT(KEY_SWITCHES) | KW_GUARD_BIT(NEW_CODE) | KW_GUARD_BIT(CODE_FILES) |              \
     KW_GUARD_BIT(CODE_MOVES))
#define NEED_OWN_LIBC                                                                              \
    (KW_GUARD_BIT(GATES) | KW_GUARD_BIT(REGISTERS) | KW_GUARD_BIT(ARGUMENTS) | KW_GUARD_BIT(LIBC))
#define NEED_NO_APX                                                                                \
    (KW_GUARD_BIT(KEY_SWITCHES) | KW_GUARD_BIT(REGISTERS) | KW_GUARD_BIT(THREAD_IDENTITY))

static uint32_t missing_in_kernel;
static uint32_t opened_by_filter;
static uint32_t opened_by_hooks;

static const char *const reasons[KW_OPEN_CAUSES] = {
    [KW_OPEN_NO_HOOKS] = "the system daemon's hooks don't cover this process",
    [KW_OPEN_NO_KEYS] = "the back end is not pku",
    [KW_OPEN_OLD_KERNEL] = "this kernel lacks mseal or private signal frames",
    [KW_OPEN_FAILED_HOOK] = "a hook doesn't work on this kernel; see: keywall status",
    [KW_OPEN_UNSAFE] = "the policy has an unsafe entry",
    [KW_OPEN_SHARES_LIBC] = "its code shares glibc with the program",
    [KW_OPEN_NEIGHBOUR] = "another domain in the process shares glibc with the program",
    [KW_OPEN_FILTER] = "its seccomp filter denies mseal, or is not root's",
    [KW_OPEN_SHARED_MEMORY] = "other processes share its memory",
};

/* Whether only the private loader's code runs with the domain's rights. */
static bool has_no_glibc(const struct kw_domain *domain)
{
    return domain->rule->kind == KW_KIND_TLS_KEYS ||
           (domain->rule->kind == KW_KIND_SDK && domain->rule->libraries.count);
}

static void find_open_guards(const struct kw_domain *domain, __u32 open[KW_OPEN_CAUSES])
{
    if (!kw_fixed.hooks)
        open[KW_OPEN_NO_HOOKS] = NEED_HOOKS;
    if (!kw_fixed.back_end.guarded)
        open[KW_OPEN_NO_KEYS] = KW_ALL_GUARDS & ~HOLD_WITHOUT_KEYS;
    else
        open[KW_OPEN_OLD_KERNEL] = missing_in_kernel;
    if (kw_fixed.back_end.guarded && kw_cpu.apx)
        open[KW_OPEN_NO_KEYS] = NEED_NO_APX;
    open[KW_OPEN_FAILED_HOOK] = opened_by_hooks;
    open[KW_OPEN_FILTER] = opened_by_filter;
    if (kw_granted(KW_GRANT_WRITABLE_CODE))
        open[KW_OPEN_UNSAFE] = NEED_NO_WRITABLE_CODE;
    if (kw_asked(KW_GRANT_THREADS_SHARE_VIEW) || kw_asked(KW_GRANT_AUDIT))
        open[KW_OPEN_UNSAFE] |= KW_GUARD_BIT(NEW_THREADS);
    if (kw_is_blind(domain)) {
        open[KW_OPEN_SHARES_LIBC] =
            domain->rule->flags & KW_DOMAIN_CHECKED ? 0 : KW_GUARD_BIT(ARGUMENTS);
        open[KW_OPEN_NEIGHBOUR] = kw_fixed.tight_fence ? 0 : KW_GUARD_BIT(MONITOR_CALLS);
        return;
    }
    if (!has_no_glibc(domain))
        open[KW_OPEN_SHARES_LIBC] = NEED_OWN_LIBC;
    kw_each_library (library) {
        if (kw_fixed.sealed && library->domain == domain && !library->object->lasting)
            open[KW_OPEN_SHARES_LIBC] |= KW_GUARD_BIT(DOMAIN_PAGES);
    }
    /* The hooks leave Syscall User Dispatch open, since it is what stops a confined library. */
    if (kw_fixed.common_pkey)
        open[KW_OPEN_NEIGHBOUR] = KW_GUARD_BIT(SECCOMP);
    /* A process that is killed inside writes there last, with the domain's rights. */
    if (domain->rule->shared_file.count)
        open[KW_OPEN_SHARED_MEMORY] = KW_GUARD_BIT(EXIT_WRITES);
    /* Outside code can take over such a domain, and the monitor works on its tables. */
    kw_each_domain (other) {
        if (has_no_glibc(domain) && !has_no_glibc(other))
            open[KW_OPEN_NEIGHBOUR] |= KW_GUARD_BIT(LIBC);
    }
}

void kw_describe_level(const struct kw_domain *domain, struct kw_enrolled_domain *enrolled)
{
    find_open_guards(domain, enrolled->open_guards);
    enrolled->level = KW_LEVEL_FULL;
    for (size_t cause = 0; cause < KW_OPEN_CAUSES; cause++) {
        if (enrolled->open_guards[cause])
            enrolled->level = KW_LEVEL_BASIC;
    }
    if (kw_granted(KW_GRANT_AUDIT))
        enrolled->level = KW_LEVEL_NONE;
}

static const char *reason_for(const struct kw_domain *domain, size_t cause)
{
    if (cause == KW_OPEN_NO_KEYS && kw_fixed.back_end.guarded)
        return "this CPU has APX";
    if (cause == KW_OPEN_SHARES_LIBC && kw_is_blind(domain))
        return "its profile leaves a value unchecked, or it has allow-syscalls";
    if (cause == KW_OPEN_NEIGHBOUR && kw_is_blind(domain))
        return "another confined domain lacks reads: lent";
    return cause == KW_OPEN_SHARES_LIBC && kw_is_confined(domain) ? "it lacks reads: lent"
                                                                  : reasons[cause];
}

void kw_levels_start_up(void)
{
    uint64_t unattached = 0;
    bool filtered = kw_fixed.hooks && kw_syscall(SYS_prctl, PR_GET_SECCOMP) != 0;
    if (filtered && !kw_fixed.trusted_filters)
        opened_by_filter = KW_GUARD_BIT(SECCOMP);
    if (kw_fixed.hooks)
        opened_by_hooks =
            kw_ask_hooks(KW_CALL_MISSING_GUARDS, &unattached) ? (uint32_t)unattached : NEED_HOOKS;
    if (filtered && kw_fixed.back_end.guarded && kw_probe_seals() == -EPERM)
        opened_by_filter |= NEED_SEALS;
    else if (kw_fixed.hooks && !kw_fixed.sealed)
        missing_in_kernel |= NEED_SEALS;
    if (!kw_fixed.private_frames)
        missing_in_kernel |= NEED_PRIVATE_FRAMES;
    if (kw_fixed.grant->min_level < KW_LEVEL_FULL)
        return;
    kw_each_domain (domain) {
        __u32 open[KW_OPEN_CAUSES] = {0};
        find_open_guards(domain, open);
        for (size_t cause = 0; cause < KW_OPEN_CAUSES; cause++) {
            if (open[cause])
                kw_refuse("policy \"%s\" asks for min-level: full, and domain \"%s\" is only "
                          "basic: %s",
                          kw_fixed.grant->policy, domain->rule->name, reason_for(domain, cause));
        }
    }
}
