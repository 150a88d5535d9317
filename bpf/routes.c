// SPDX-License-Identifier: GPL-2.0
/* Kernel interfaces that reach a process's memory or registers without regard to its keys. */
#include <linux/magic.h>
#include <linux/prctl.h>

#include "bpf/events.h"
#include "bpf/privilege.h"

/* Denies the current task an interface, if it is under a grant. */
static __always_inline int close_route(const char *name)
{
    struct kw_standing *standing = standing_of(current_task());

    return standing ? deny(standing, KW_CAUSE_KERNEL_ROUTE, name) : 0;
}

/* A protected process is no debugger even as root, or it could read itself through a fork. */
static __always_inline bool is_trusted_debugger(struct task_struct *task)
{
    return may_debug_anything(task->real_cred) && !standing_of(task);
}

/*
 * Covers ptrace, process_vm_*, /proc/PID/mem, /proc/PID/syscall, pidfd_getfd and perf_event_open
 * from another process. The plain reads of /proc, such as maps and smaps, show no contents.
 */
HOOK("lsm/ptrace_access_check", kw_ptrace, struct task_struct *target, unsigned int mode)
{
    struct violation what = {.cause = KW_CAUSE_KERNEL_ROUTE, .error = EPERM};
    const struct kw_standing *standing;

    if (!(mode & (PTRACE_MODE_ATTACH | PTRACE_MODE_REALCREDS)))
        return 0;
    standing = standing_of(target);
    if (!standing || is_trusted_debugger(current_task()) || objects_in_trial(standing))
        return 0;
    what.detail = "debugging access to a protected process";
    if (!(mode & PTRACE_MODE_NOAUDIT))
        report(standing, &what);
    return standing->grant_flags & KW_GRANT_AUDIT ? 0 : -EPERM;
}

HOOK("lsm/ptrace_traceme", kw_traceme, struct task_struct *parent)
{
    return is_trusted_debugger(parent) ? 0 : close_route("ptrace");
}

/*
 * The kernel lets a process at its own /proc files without asking the hook above. The entry's own
 * name is the same under every path and bind mount.
 */
HOOK("lsm/file_open", kw_open, struct file *file)
{
    char name[sizeof("syscall") + 1];

    if (file->f_inode->i_sb->s_magic != PROC_SUPER_MAGIC || !standing_of(current_task()))
        return 0;
    bpf_probe_read_kernel_str(name, sizeof(name), file->f_path.dentry->d_name.name);
    if (bpf_strncmp(name, sizeof(name), "mem") == 0)
        return close_route("/proc/PID/mem");
    if (bpf_strncmp(name, sizeof(name), "syscall") == 0)
        return close_route("/proc/PID/syscall");
    return 0;
}

/*
 * process_vm_readv and process_vm_writev on the caller's own memory pass no LSM hook, and only
 * they call mm_access() in this mode. A kill is enough: pinning a page fails on a fatal signal.
 */
WATCH(mm_access, kw_own_memory, struct task_struct *target, unsigned int mode)
{
    struct task_struct *task = current_task();
    struct kw_standing *standing;

    if (mode != (PTRACE_MODE_ATTACH | PTRACE_MODE_REALCREDS))
        return 0;
    standing = standing_of(task);
    if (standing && BPF_CORE_READ(target, mm) == BPF_CORE_READ(task, mm))
        kill_process(standing, KW_CAUSE_KERNEL_ROUTE, "process_vm_readv or process_vm_writev");
    return 0;
}

/* userfaultfd and io_uring each make an inode of this kind. EPERM is what their sysctls give. */
HOOK("lsm/inode_init_security_anon", kw_anon_inode, struct inode *inode, const struct qstr *class)
{
    char name[sizeof("[userfaultfd]") + 1];

    bpf_probe_read_kernel_str(name, sizeof(name), class->name);
    if (bpf_strncmp(name, sizeof(name), "[userfaultfd]") == 0)
        return close_route("userfaultfd");
    if (bpf_strncmp(name, sizeof(name), "[io_uring]") == 0)
        return close_route("io_uring");
    return 0;
}

/* It would point /proc/PID/cmdline or environ into a domain. */
HOOK("lsm/task_prctl", kw_set_mm, int option)
{
    return option == PR_SET_MM ? close_route("PR_SET_MM") : 0;
}

HOOK("lsm/perf_event_open", kw_perf)
{
    return close_route("perf_event_open");
}

HOOK("lsm/bpf", kw_bpf)
{
    return close_route("bpf");
}
