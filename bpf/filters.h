/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whose seccomp filters a task has. One from before the exec can lie to the monitor, so it counts
 * only if it is root's. systemd installs its filters after it has changed user, so a program that
 * gives up root is trusted up to its exec, unless it is under a policy and so may be taken over.
 */
#ifndef KEYWALL_BPF_FILTERS_H
#define KEYWALL_BPF_FILTERS_H

#include "bpf/state.h"

struct kw_filter_trust {
    __u64 newest;   /* The address of the newest trusted filter, which the task keeps alive. */
    __u64 was_root; /* Its present program has given up root, outside every policy. */
};

/* Without the memory for an entry, a task's filters are merely not trusted. */
TASK_STORAGE(struct kw_filter_trust) kw_filters __weak SEC(".maps");

static __always_inline struct kw_filter_trust *trust_of(struct task_struct *task)
{
    return bpf_task_storage_get(&kw_filters, task, NULL, 0);
}

static __always_inline struct kw_filter_trust *make_trust(struct task_struct *task)
{
    return bpf_task_storage_get(&kw_filters, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

static __always_inline __u64 newest_filter(struct task_struct *task)
{
    return (__u64)BPF_CORE_READ(task, seccomp.filter);
}

static __always_inline bool has_trusted_filters(struct task_struct *task)
{
    const __u64 newest = newest_filter(task);
    const struct kw_filter_trust *trust = newest ? trust_of(task) : NULL;

    return !newest || (trust && trust->newest == newest);
}

static __always_inline void note_leaving_root(struct task_struct *task)
{
    struct kw_filter_trust *trust = standing_of(task) ? NULL : make_trust(task);

    if (trust)
        trust->was_root = true;
}

/* At an exec. A root that stays outside every policy is judged afresh at its next one. */
static __always_inline void judge_filters(struct task_struct *task, bool under_policy)
{
    struct kw_filter_trust *trust;

    if (has_trusted_filters(task))
        return;
    if (BPF_CORE_READ(task, real_cred, euid.val) == 0) {
        trust = under_policy ? make_trust(task) : NULL;
    } else {
        trust = trust_of(task);
        if (trust && !trust->was_root)
            return;
    }
    if (trust)
        trust->newest = newest_filter(task);
}

/* Once the exec can't fail. */
static __always_inline void forget_root(struct task_struct *task)
{
    struct kw_filter_trust *trust = trust_of(task);

    if (trust && trust->newest)
        trust->was_root = false;
    else if (trust)
        bpf_task_storage_delete(&kw_filters, task);
}

static __always_inline void pass_on_filters(struct task_struct *parent, struct task_struct *child)
{
    struct kw_filter_trust *trust = trust_of(parent);

    if (trust)
        bpf_task_storage_get(&kw_filters, child, trust, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

#endif
