/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_BPF_PRIVILEGE_H
#define KEYWALL_BPF_PRIVILEGE_H

#include <linux/capability.h>
#include <linux/magic.h>

#include "bpf/kernel.h"

#define SHORT_UID_MAP 5

/* Root is trusted, but only the machine's own: any user can be root in a namespace. */
static __always_inline bool may_debug_anything(const struct cred *cred)
{
    __u32 capabilities = 0;

    bpf_probe_read_kernel(&capabilities, sizeof(capabilities), &cred->cap_effective);
    return (capabilities & (1U << CAP_SYS_PTRACE)) && cred->user_ns->level == 0;
}

/* The machine's own, or one that root made, as systemd does for PrivateUsers. */
static __always_inline bool is_roots_namespace(const struct user_namespace *users)
{
    const int level = BPF_CORE_READ(users, level);

    return users && (level == 0 || (level == 1 && BPF_CORE_READ(users, owner.val) == 0));
}

/* Whether the uid is root's in the current task's user namespace, and root has made that. */
__weak __noinline int kw_is_local_root(__u32 uid)
{
    const struct task_struct *task = bpf_get_current_task_btf();
    const struct user_namespace *users = BPF_CORE_READ(task, real_cred, user_ns);
    const __u32 count = BPF_CORE_READ(users, uid_map.nr_extents);
    const void *extents = users->uid_map.extent;

    /* A longer map lies elsewhere, and is sorted. */
    if (count > SHORT_UID_MAP)
        extents = BPF_CORE_READ(users, uid_map.forward);
    for (__u32 i = 0; i < SHORT_UID_MAP && i < count; i++) {
        const struct uid_gid_extent *extent =
            extents + (__u64)i * bpf_core_type_size(struct uid_gid_extent);

        if (BPF_CORE_READ(extent, first) == 0)
            return BPF_CORE_READ(extent, lower_first) == uid && is_roots_namespace(users);
    }
    return false;
}

static __always_inline bool is_roots_file(const struct inode *inode)
{
    const __u32 owner = BPF_CORE_READ(inode, i_uid.val);

    return (owner == 0 || kw_is_local_root(owner)) &&
           !(BPF_CORE_READ(inode, i_mode) & (S_IWGRP | S_IWOTH)) &&
           BPF_CORE_READ(inode, i_sb, s_magic) != FUSE_SUPER_MAGIC;
}

/* Through /proc/PID/root, a file can be reached in another mount namespace than the task's. */
static __always_inline bool is_on_roots_mount(const struct file *file)
{
    const struct mount *mount =
        (const void *)BPF_CORE_READ(file, f_path.mnt) - bpf_core_field_offset(struct mount, mnt);

    return is_roots_namespace(BPF_CORE_READ(mount, mnt_ns, user_ns));
}

#endif
