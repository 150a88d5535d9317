// SPDX-License-Identifier: GPL-2.0
/*
 * "min-level: full" after the start. The monitor has checked every cause but root, which a service
 * may need for a while. Once it has no root uid, it must do without root's capabilities too.
 */
#include "bpf/events.h"
#include "sdk/abi/hook_calls.h"

static __always_inline __u64 bits_of(const kernel_cap_t *set)
{
    __u64 bits = 0;

    bpf_probe_read_kernel(&bits, sizeof(bits), set);
    return bits;
}

/*
 * A program that drops root usually keeps every capability permitted until its next call. That
 * gives it none: using one, or passing it on to another program, takes a capset. libcap
 * takes up SETPCAP for a moment, to give up the rest.
 */
static __always_inline bool holds_too_much(const struct cred *cred)
{
    const __u64 usable = (bits_of(&cred->cap_effective) & ~(1ULL << CAP_SETPCAP)) |
                         (bits_of(&cred->cap_inheritable) & bits_of(&cred->cap_permitted));

    return cred->uid.val && cred->euid.val && cred->suid.val && cred->user_ns->level == 0 &&
           (usable & ~KW_HARMLESS_CAPABILITIES);
}

/* A kill is enough, as the credentials are the dying thread's alone. */
static __always_inline int vet(const struct cred *cred, const char *occasion)
{
    struct kw_standing *standing = standing_of(current_task());

    if (standing && (standing->grant_flags & KW_RULE_NEEDS_FULL) && !objects_in_trial(standing) &&
        holds_too_much(cred))
        kill_process(standing, KW_CAUSE_CAPABILITY, occasion);
    return 0;
}

HOOK("lsm/capset", kw_capset, struct cred *wanted)
{
    return vet(wanted, "capset");
}

/* The kernel's own hook has run before this one, and has cleared what it will. */
HOOK("lsm/task_fix_setuid", kw_setuid, struct cred *wanted)
{
    return vet(wanted, "setuid");
}

/* The monitor's first call, before any of the program's code. */
HOOK("lsm/task_prctl", kw_start_capable, int option)
{
    return option == KW_PRCTL ? vet(current_task()->real_cred, "the start") : 0;
}
