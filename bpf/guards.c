// SPDX-License-Identifier: GPL-2.0
/*
 * System calls that change a thread's rights or where it runs, and that pass no LSM hook.
 *
 * These hooks can't deny, so they kill, and the call still runs. That is sound because each effect
 * ends with the process: the kill reaches every thread before the call starts, and no other process
 * runs the program's code in its memory (see kw_inherit). Through libc the same calls go to the
 * monitor, and work.
 */
#include <linux/prctl.h>
#include <linux/seccomp.h>

#include "bpf/events.h"

#define SIG_IGN 1
#define SA_SIGINFO 0x00000004UL
#define SA_RESTORER 0x04000000UL
#define SA_ONSTACK 0x08000000UL
#define SA_NODEFER 0x40000000UL
#define ARCH_SET_FS 0x1002

static __always_inline int only_from_monitor(const char *name)
{
    struct kw_standing *standing = keyed_standing();

    if (standing && !in_monitor(standing))
        kill_process(standing, KW_CAUSE_KERNEL_ROUTE, name);
    return 0;
}

/* Every form of sigreturn loads the rights from the frame here. */
WATCH(fpu__restore_sig, kw_sigreturn)
{
    return only_from_monitor("rt_sigreturn");
}

/* A kernel with private frames sets the alternate stack first, and may fail before the hook above.
 */
WATCH(restore_altstack, kw_sigreturn_stack)
{
    struct kw_standing *standing = keyed_standing();

    return standing && keyed(standing)->guards.private_frames ? only_from_monitor("rt_sigreturn")
                                                              : 0;
}

/* This is the kernel's copy, so anyone may install the monitor's handler, and no gate is needed. */
WATCH(do_sigaction, kw_sigaction, int signal, struct k_sigaction *action)
{
    const unsigned long needed = SA_SIGINFO | SA_RESTORER | SA_ONSTACK;
    struct kw_standing *standing = keyed_standing();
    unsigned long handler;

    if (!standing || !action)
        return 0;
    handler = (unsigned long)BPF_CORE_READ(action, sa.sa_handler);
    if (handler <= SIG_IGN)
        return 0;
    if (handler != keyed(standing)->guards.signal_handler ||
        (unsigned long)BPF_CORE_READ(action, sa.sa_restorer) !=
            keyed(standing)->guards.signal_restorer ||
        (BPF_CORE_READ(action, sa.sa_flags) & (needed | SA_NODEFER)) != needed ||
        BPF_CORE_READ(action, sa.sa_mask.sig[0]) != ~0UL)
        kill_process(standing, KW_CAUSE_KERNEL_ROUTE, "rt_sigaction, not through libc");
    return 0;
}

WATCH(__x64_sys_sigaltstack, kw_sigaltstack, struct pt_regs *registers)
{
    return BPF_CORE_READ(registers, di) ? only_from_monitor("sigaltstack, not through libc") : 0;
}

WATCH(__x64_sys_rseq, kw_rseq)
{
    return only_from_monitor("rseq, not through libc");
}

/* pkey_alloc opens the key that it returns. It returns one of ours only after a pkey_free. */
static __always_inline int vet_new_key(int pkey)
{
    struct kw_standing *standing = keyed_standing();

    if (standing && (keyed(standing)->guards.rights >> 2 * (pkey & 15) & 1))
        kill_process(standing, KW_CAUSE_KERNEL_ROUTE, "pkey_alloc of a key in use");
    return 0;
}

WATCH(arch_set_user_pkey_access, kw_new_key, struct task_struct *task, int pkey)
{
    return vet_new_key(pkey);
}

WATCH(arch_set_user_pkey_access, kw_new_key_alone, int pkey)
{
    return vet_new_key(pkey);
}

/* The stack protector reads its canary through the FS base, with a domain's rights. */
WATCH(__x64_sys_arch_prctl, kw_fs_base, struct pt_regs *registers)
{
    return (int)BPF_CORE_READ(registers, di) == ARCH_SET_FS
               ? only_from_monitor("arch_prctl(ARCH_SET_FS)")
               : 0;
}

WATCH(__x64_sys_modify_ldt, kw_ldt)
{
    return only_from_monitor("modify_ldt");
}

WATCH(do_seccomp, kw_seccomp, unsigned int operation)
{
    return operation <= SECCOMP_SET_MODE_FILTER ? only_from_monitor("seccomp, not through libc")
                                                : 0;
}

/* Like a filter, it would turn the monitor's system calls into signals. */
HOOK("lsm/task_prctl", kw_dispatch, int option)
{
    struct kw_standing *standing = option == PR_SET_SYSCALL_USER_DISPATCH ? keyed_standing() : NULL;

    if (!standing || keyed(standing)->guards.confines)
        return 0;
    return deny(standing, KW_CAUSE_KERNEL_ROUTE, "PR_SET_SYSCALL_USER_DISPATCH");
}

#define WATCH_32_BIT(function, name)                                                               \
    WATCH(function, name)                                                                          \
    {                                                                                              \
        return only_from_monitor("a 32-bit system call");                                          \
    }

WATCH_32_BIT(ia32_sys_call, kw_ia32)

/*
 * Linux 7 lets nothing attach to the function above. These are the 32-bit entries of the calls that
 * are watched at their 64-bit entry, and of set_thread_area, which has none. Every other hook lies
 * where the two ABIs have met.
 */
WATCH_32_BIT(__ia32_compat_sys_sigaltstack, kw_ia32_sigaltstack)
WATCH_32_BIT(__ia32_sys_rseq, kw_ia32_rseq)
WATCH_32_BIT(__ia32_sys_modify_ldt, kw_ia32_ldt)
WATCH_32_BIT(__ia32_sys_set_thread_area, kw_ia32_segment)
WATCH_32_BIT(__ia32_sys_io_uring_enter, kw_ia32_ring_enter)
WATCH_32_BIT(__ia32_sys_io_uring_register, kw_ia32_ring_setup)

WATCH(x32_sys_call, kw_x32)
{
    return only_from_monitor("an x32 system call");
}

/* A ring from before the exec, or from another process, completes work with a domain's rights. */
WATCH(__x64_sys_io_uring_enter, kw_ring_enter)
{
    return only_from_monitor("io_uring_enter");
}

WATCH(__x64_sys_io_uring_register, kw_ring_setup)
{
    return only_from_monitor("io_uring_register");
}

/* For a descriptor that was opened before the exec. */
WATCH(proc_pid_syscall, kw_registers)
{
    return only_from_monitor("/proc/PID/syscall");
}

/* A core file holds every thread's registers. A fatal signal ends the dump before its first byte.
 */
WATCH(dump_emit, kw_core)
{
    struct kw_standing *standing = standing_of(current_task());

    if (standing)
        kill_process(standing, KW_CAUSE_KERNEL_ROUTE, "a core dump");
    return 0;
}
