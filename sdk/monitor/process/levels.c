/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/process/levels.h"

#include "sdk/abi/hook_calls.h"
#include "sdk/monitor/process/grant.h"
#include "sdk/monitor/process/zone.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/signals/stacks.h"

#include <linux/prctl.h>

#define G KW_GUARD

#define NEED_HOOKS                                                                                 \
    (G(4) | G(5) | G(6) | G(7) | G(8) | G(9) | G(10) | G(11) | G(12) | G(13) | G(14) | G(15) |     \
     G(16) | G(17) | G(18) | G(19) | G(20) | G(21) | G(22) | G(25))
/* On the mprotect back end any code can open a domain. These are what the hooks hold even so. */
#define HOLD_WITHOUT_KEYS (G(11) | G(12) | G(13) | G(25))
#define NEED_SEALS (G(8) | G(10))
#define NEED_PRIVATE_FRAMES (G(15) | G(16))
#define NEED_NO_WRITABLE_CODE (G(1) | G(5) | G(6) | G(7))
#define NEED_OWN_LIBC (G(2) | G(3) | G(23) | G(24))

static uint32_t missing_in_kernel;
static uint32_t opened_by_filter;

static const char *const reasons[KW_OPEN_CAUSES] = {
    [KW_OPEN_NO_HOOKS] = "the system daemon's hooks don't cover this process",
    [KW_OPEN_NO_KEYS] = "the back end is not pku",
    [KW_OPEN_OLD_KERNEL] =
        "this kernel lacks mseal, private signal frames or a hook, or is fully preemptible",
    [KW_OPEN_UNSAFE] = "the policy has an unsafe entry",
    [KW_OPEN_SHARES_LIBC] = "its code shares glibc with the program",
    [KW_OPEN_NEIGHBOUR] = "another domain in the process shares glibc with the program",
    [KW_OPEN_FILTER] = "it was started under a seccomp filter",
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
    if (!kw_fixed.pku)
        open[KW_OPEN_NO_KEYS] = KW_ALL_GUARDS & ~HOLD_WITHOUT_KEYS;
    else
        open[KW_OPEN_OLD_KERNEL] = missing_in_kernel;
    open[KW_OPEN_FILTER] = opened_by_filter;
    if (kw_granted(KW_GRANT_WRITABLE_CODE))
        open[KW_OPEN_UNSAFE] = NEED_NO_WRITABLE_CODE;
    if (kw_granted(KW_GRANT_THREADS_SHARE_VIEW))
        open[KW_OPEN_UNSAFE] |= G(18);
    if (!has_no_glibc(domain))
        open[KW_OPEN_SHARES_LIBC] = NEED_OWN_LIBC;
    /* The hooks leave Syscall User Dispatch open, since it is what stops a confined library. */
    if (kw_fixed.common_pkey)
        open[KW_OPEN_NEIGHBOUR] = G(20);
    /* A process that is killed inside writes there last, with the domain's rights. */
    if (domain->rule->shared_file.count)
        open[KW_OPEN_SHARED_MEMORY] = G(19);
    /* Outside code can take over such a domain, and the monitor works on its tables. */
    kw_each_domain (other) {
        if (has_no_glibc(domain) && !has_no_glibc(other))
            open[KW_OPEN_NEIGHBOUR] |= G(24);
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

void kw_levels_start_up(void)
{
    uint64_t unattached = 0;
    if (kw_fixed.hooks && kw_syscall(SYS_prctl, PR_GET_SECCOMP) != 0)
        opened_by_filter = G(20);
    if (kw_fixed.hooks)
        missing_in_kernel =
            kw_ask_hooks(KW_CALL_MISSING_GUARDS, &unattached) ? (uint32_t)unattached : NEED_HOOKS;
    if (opened_by_filter && kw_fixed.pku && kw_probe_seals() == -EPERM)
        opened_by_filter |= NEED_SEALS;
    else if (kw_fixed.hooks && !kw_fixed.sealed)
        missing_in_kernel |= NEED_SEALS;
    if (!kw_frames_are_private())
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
                          kw_fixed.grant->policy, domain->rule->name, reasons[cause]);
        }
    }
}
