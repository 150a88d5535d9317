// SPDX-License-Identifier: GPL-2.0
/*
 * allow-syscalls: a call of a class goes ahead only outside every domain that is denied it.
 *
 * That takes proof that the caller is outside. The hooks of mkdir, link, removexattr, ACLs, reads,
 * writes and signals get none from the kernel, and rely on the witness being resident, which it
 * stays unless someone discards it with madvise, as a kernel without mseal allows.
 */
#include <linux/sched.h>

#include "bpf/events.h"
#include "bpf/witness.h"

/* A hook that may sleep can't reach the group's leader, so each thread gets a copy. */
HOOK("lsm/task_alloc", kw_copy_limits, struct task_struct *child, unsigned long flags)
{
    struct task_struct *task = current_task();
    const struct kw_enrolment *enrolment = enrolment_of(standing_of(task), task);
    struct kw_enrolment *copy;
    __u64 denied = 0;

    for (__u32 i = 0; enrolment && i < KW_MAX_DOMAINS; i++)
        denied |= enrolment->domains[i].denied_syscalls;
    if (!denied || !(flags & CLONE_THREAD))
        return 0;
    copy = bpf_task_storage_get(&kw_enrolments, child, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!copy)
        return -ENOMEM;
    bpf_probe_read_kernel(copy, sizeof(*copy), enrolment);
    return 0;
}

static __always_inline int require(enum kw_syscall_class class, const char *name, bool may_sleep)
{
    struct kw_standing *standing = standing_of(current_task());
    const struct kw_enrolment *enrolment = enrolment_of(standing, current_task());

    for (__u32 i = 0; enrolment && i < KW_MAX_DOMAINS && i < enrolment->domain_count; i++) {
        const struct kw_enrolled_domain *domain = &enrolment->domains[i];

        if (!(domain->denied_syscalls & class) ||
            (may_sleep ? lacks_witness(enrolment, domain) : !holds_witness(domain)))
            continue;
        /* The monitor has every domain open. */
        if (in_monitor(standing))
            return 0;
        return refuse(standing, (struct violation){.cause = KW_CAUSE_SYSCALL,
                                                   .error = EPERM,
                                                   .detail = name,
                                                   .domain = domain->name});
    }
    return 0;
}

#define GUARD(hook, class, name)                                                                   \
    HOOK("lsm.s/" #hook, kw_may_##hook)                                                            \
    {                                                                                              \
        return require(class, name, true);                                                         \
    }

GUARD(file_open, KW_SYSCALLS_FILES, "files: open")
GUARD(inode_create, KW_SYSCALLS_FILES, "files: create")
GUARD(inode_mknod, KW_SYSCALLS_FILES, "files: mknod")
GUARD(inode_symlink, KW_SYSCALLS_FILES, "files: symlink")
GUARD(inode_rename, KW_SYSCALLS_FILES, "files: rename")
GUARD(inode_unlink, KW_SYSCALLS_FILES, "files: unlink")
GUARD(inode_rmdir, KW_SYSCALLS_FILES, "files: rmdir")
GUARD(inode_setattr, KW_SYSCALLS_FILES, "files: change attributes")
GUARD(inode_setxattr, KW_SYSCALLS_FILES, "files: setxattr")

GUARD(socket_create, KW_SYSCALLS_NETWORK, "network: socket")
GUARD(socket_bind, KW_SYSCALLS_NETWORK, "network: bind")
GUARD(socket_connect, KW_SYSCALLS_NETWORK, "network: connect")
GUARD(socket_listen, KW_SYSCALLS_NETWORK, "network: listen")
GUARD(socket_accept, KW_SYSCALLS_NETWORK, "network: accept")
GUARD(socket_sendmsg, KW_SYSCALLS_NETWORK, "network: send")
GUARD(socket_recvmsg, KW_SYSCALLS_NETWORK, "network: receive")

GUARD(bprm_creds_for_exec, KW_SYSCALLS_PROCESS, "process: execve")

HOOK("lsm.s/task_alloc", kw_may_fork, struct task_struct *child, unsigned long flags)
{
    return flags & CLONE_THREAD ? 0 : require(KW_SYSCALLS_PROCESS, "process: fork", true);
}

/*
 * The kernel lets the hooks below only look at resident pages. They stop a domain whose witness is
 * in memory, where the monitor tries to lock it, but promise nothing otherwise.
 */

HOOK("lsm/inode_mkdir", kw_may_mkdir)
{
    return require(KW_SYSCALLS_FILES, "files: mkdir", false);
}

HOOK("lsm/inode_removexattr", kw_may_removexattr)
{
    return require(KW_SYSCALLS_FILES, "files: removexattr", false);
}

/* With a "?", a kernel may lack the hook. Linux 6.1 takes an ACL for an extended attribute. */
HOOK("?lsm/inode_set_acl", kw_may_set_acl)
{
    return require(KW_SYSCALLS_FILES, "files: set an ACL", false);
}

HOOK("?lsm/inode_remove_acl", kw_may_remove_acl)
{
    return require(KW_SYSCALLS_FILES, "files: remove an ACL", false);
}

HOOK("lsm/inode_link", kw_may_link)
{
    return require(KW_SYSCALLS_FILES, "files: link", false);
}

HOOK("lsm/file_permission", kw_may_transfer, struct file *file)
{
    if ((file->f_inode->i_mode & S_IFMT) != S_IFREG)
        return 0;
    return require(KW_SYSCALLS_FILES, "files: read or write", false);
}

/* With credentials, the signal comes from an interrupt and not from the current task. */
HOOK("lsm/task_kill", kw_may_kill, struct task_struct *target, void *info, int signal,
     struct cred *cred)
{
    if (target->tgid == current_task()->tgid || is_given(cred))
        return 0;
    return require(KW_SYSCALLS_PROCESS, "process: kill", false);
}
