/* SPDX-License-Identifier: GPL-2.0 OR Apache-2.0 */
/*
 * How the hooks show a starting daemon that they work (daemon/kernel/hooks_trial.h).
 * This belongs to one load of the hooks and is not pinned, so it may change freely.
 */
#ifndef KEYWALL_BPF_TRIAL_H
#define KEYWALL_BPF_TRIAL_H

#include <linux/types.h>

/* In grant_flags: a hook counts its objection, and lets the call through. */
#define KW_RULE_ON_TRIAL (1U << 30)
/* No grant has this id. */
#define KW_TRIAL_GRANT 0

struct kw_trial {
    __u64 task; /* The last to give the canary. */
    __u32 objections;
    __u32 exec_steps; /* Hooks that have seen that task's exec. */
    __u32 calls;      /* Its system calls that got past seccomp. */
    __u32 finished;
    __u64 open_guards; /* KW_GUARD() bits. Valid once the trials have finished. */
    __u64 sealed_flag; /* VM_SEALED, which differs between kernels. The trials find it. */
};

#endif
