/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/syscalls.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/inside/watch.h"
#include "sdk/monitor/outside/actions.h"
#include "sdk/monitor/outside/clone.h"
#include "sdk/monitor/outside/closed_buffers.h"
#include "sdk/monitor/outside/confined/strands.h"
#include "sdk/monitor/outside/exec.h"
#include "sdk/monitor/outside/loader.h"
#include "sdk/monitor/outside/writable_code.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <linux/shm.h>

static const uint16_t in_both[] = {SYS_mmap, SYS_mprotect};
static const uint16_t in_libc[] = {
    SYS_pkey_mprotect, SYS_pkey_free, SYS_shmat,      SYS_rt_sigaction, SYS_rt_sigprocmask,
    SYS_sigaltstack,   SYS_clone,     SYS_execve,     SYS_execveat,     SYS_prctl,
    SYS_rseq,          SYS_exit,      SYS_exit_group, SYS_modify_ldt,
};
static const uint16_t optional[] = {SYS_clone3, SYS_seccomp};
static const uint16_t for_writable_code[] = {SYS_munmap, SYS_mremap, SYS_madvise};

static bool turns_pages(void)
{
    return kw_asked(KW_GRANT_JIT_INSPECT) && !kw_asked(KW_GRANT_WRITABLE_CODE);
}

void kw_list_diversions(struct kw_diversions *list, bool in_loader)
{
    for (size_t i = 0; i < KW_COUNT(in_both); i++)
        kw_add_diversion(list, in_both[i], KW_SITE_REQUIRED);
    for (size_t i = 0; i < KW_COUNT(in_libc); i++)
        kw_add_diversion(list, in_libc[i], in_loader ? KW_SITE_OPTIONAL : KW_SITE_REQUIRED);
    for (size_t i = 0; i < KW_COUNT(optional); i++)
        kw_add_diversion(list, optional[i], KW_SITE_OPTIONAL);
    if (in_loader)
        kw_add_diversion(list, SYS_munmap, KW_SITE_REQUIRED);
    for (size_t i = 0; !in_loader && turns_pages() && i < KW_COUNT(for_writable_code); i++)
        kw_add_diversion(list, for_writable_code[i], KW_SITE_REQUIRED);
    kw_add_watched_calls(list, in_loader);
}

static enum kw_disposal done(struct kw_syscall_frame *frame, long result)
{
    frame->number = result;
    return KW_DONE;
}

/* Only where the hooks would stop any other way. A strict filter kills one thread, anywhere. */
static enum kw_disposal seccomp(struct kw_syscall_frame *frame, bool strict, long flags,
                                long filter)
{
    kw_has_own_filter |= strict || filter;
    if (!strict && filter && !kw_is_vfork_child())
        kw_monitor(before_filter, 0);
    if (!kw_fixed.hooks || !kw_fixed.back_end.guarded)
        return KW_PASS;
    return done(frame, strict ? -EINVAL
                              : kw_monitor(install_filter, .flags = (unsigned)flags,
                                           .program = (uintptr_t)filter));
}

/*
 * The program's own dispatch would turn the monitor's system calls into signals. So it is never on,
 * as on a kernel without it, and switching it off must leave the fence alone.
 */
static long user_dispatch(const struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    if (a[1] == PR_SYS_DISPATCH_OFF)
        return a[2] || a[3] || a[4] ? -EINVAL : 0;
    struct kw_violation violation = {
        .cause = KW_CAUSE_KERNEL_ROUTE,
        .code = frame->resume,
        .detail = "PR_SET_SYSCALL_USER_DISPATCH",
    };
    return kw_deny(&violation, EINVAL,
                   "was refused Syscall User Dispatch, which would stop the monitor's own calls");
}

/* The hooks could only kill for it. ENOSYS is what a kernel built without it gives. */
static enum kw_disposal modify_ldt(struct kw_syscall_frame *frame)
{
    if (!kw_fixed.hooks || !kw_fixed.back_end.guarded)
        return KW_PASS;
    struct kw_violation violation = {
        .cause = KW_CAUSE_KERNEL_ROUTE, .code = frame->resume, .detail = "modify_ldt"};
    long result = kw_forbid(&violation, ENOSYS,
                            "was refused modify_ldt, which could move thread-local storage");
    return result ? done(frame, result) : KW_PASS;
}

static enum kw_disposal executable_memory(struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    bool mapping = frame->number == SYS_mmap;
    bool keyed = frame->number == SYS_pkey_mprotect && (int)a[3] > 0;
    long result;
    if (keyed || frame->number == SYS_shmat)
        result = KW_NOT_INSPECTABLE;
    else if (a[2] & PROT_WRITE)
        result = turns_pages() ? kw_serve_writable_code(frame) : KW_NOT_INSPECTABLE;
    else if (mapping)
        result = kw_monitor(map_code, .address = (uintptr_t)a[0], .size = (size_t)a[1],
                            .protection = (int)a[2], .flags = (int)a[3], .file = (int)a[4],
                            .offset = (uint64_t)a[5]);
    else
        result = kw_monitor(protect_code, .address = (uintptr_t)a[0], .size = (size_t)a[1],
                            .protection = (int)a[2]);

    if (result != KW_NOT_INSPECTABLE)
        return done(frame, result);
    if (kw_asked(KW_GRANT_WRITABLE_CODE))
        return KW_PASS;
    bool writable = frame->number != SYS_shmat && (a[2] & PROT_WRITE);
    bool jit_helps = !kw_granted(KW_GRANT_JIT_INSPECT);
    struct kw_violation violation = {
        .cause = writable ? KW_CAUSE_WRITABLE_CODE : KW_CAUSE_UNVETTED_CODE,
        .address = frame->number == SYS_shmat ? 0 : (uintptr_t)a[0],
        .code = frame->resume,
    };
    result = kw_forbid(&violation, EACCES, "was refused %s (allow it with %s)",
                       writable ? "writable code" : "code of its own making",
                       jit_helps ? "jit: inspect" : "unsafe: [writable-code]");
    return result ? done(frame, result) : KW_PASS;
}

static enum kw_disposal map_or_protect(struct kw_syscall_frame *frame, struct kw_range pages)
{
    const long *a = frame->arguments;
    bool mapping = frame->number == SYS_mmap;
    bool replaces = !mapping || (a[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED;
    if (replaces && (~a[2] & (PROT_WRITE | PROT_EXEC)))
        kw_forget_writable_code(pages, mapping);
    if (!(a[2] & PROT_EXEC))
        return KW_PASS;
    bool generated = turns_pages() && !(a[2] & PROT_WRITE) && (!mapping || (a[3] & MAP_ANONYMOUS));
    enum kw_disposal disposal = executable_memory(frame);
    if (generated && disposal == KW_DONE && !kw_failed(frame->number))
        kw_note_generated_code((struct kw_range){mapping ? (uintptr_t)frame->number : pages.start,
                                                 kw_page_up((size_t)a[1])});
    return disposal;
}

/* Its turned pages are mappings of their own, which the kernel wouldn't move as one. */
static long refuse_to_move(const struct kw_syscall_frame *frame)
{
    struct kw_violation violation = {.cause = KW_CAUSE_WRITABLE_CODE,
                                     .address = (uintptr_t)frame->arguments[0],
                                     .code = frame->resume};
    return kw_deny(&violation, ENOMEM,
                   "was refused mremap of writable code (allow it with unsafe: [writable-code])");
}

enum kw_disposal kw_syscall_diverted(struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    struct kw_range pages = {(uintptr_t)a[0], a[0] % KW_PAGE ? 0 : kw_page_up((size_t)a[1])};
    /* This code is past the fence, so see core/signals/strayed.h. */
    if (kw_runtime_mark())
        __asm__ volatile("cmpb $0, %%fs:-1" : : : "cc", "memory");
    switch (frame->number) {
    case SYS_pkey_mprotect:
        if (kw_key_is_ours((int)a[3]))
            return done(frame, -EINVAL);
        __attribute__((fallthrough));
    case SYS_mmap:
    case SYS_mprotect:
        return map_or_protect(frame, pages);
    case SYS_mremap:
        return kw_has_writable_code(pages) ? done(frame, refuse_to_move(frame)) : KW_PASS;
    case SYS_madvise:
        return ((int)a[2] == MADV_DONTNEED || (int)a[2] == MADV_FREE) && kw_has_writable_code(pages)
                   ? done(frame, kw_discard_writable_code(pages))
                   : KW_PASS;
    case SYS_shmat:
        return a[2] & SHM_EXEC ? executable_memory(frame) : KW_PASS;
    case SYS_munmap:
        kw_forget_writable_code(pages, true);
        kw_before_unmap(pages);
        return KW_PASS;
    case SYS_pkey_free:
        return kw_key_is_ours((int)a[0]) ? done(frame, -EINVAL) : KW_PASS;
    case SYS_rt_sigaction:
        return done(frame, kw_sigaction((int)a[0], (const void *)a[1], (void *)a[2], a[3]));
    case SYS_rt_sigprocmask:
        return done(frame, kw_sigprocmask((int)a[0], (const void *)a[1], (void *)a[2], a[3]));
    case SYS_sigaltstack:
        return done(frame, kw_sigaltstack((const void *)a[0], (void *)a[1], frame->sp));
    case SYS_fork:
    case SYS_vfork:
        return done(frame, kw_fork_plain());
    case SYS_clone:
        return done(frame, kw_clone(frame));
    case SYS_clone3:
    case SYS_rseq:
        return done(frame, -ENOSYS); /* Callers do without, as on an older kernel. */
    case SYS_exit_group:
        kw_watch_finish();
        kw_before_exit();
        return KW_PASS;
    case SYS_exit:
        kw_strands_end();
        kw_before_exit();
        return KW_PASS;
    case SYS_modify_ldt:
        return modify_ldt(frame);
    case SYS_prctl:
        if ((int)a[0] == PR_SET_SYSCALL_USER_DISPATCH)
            return done(frame, user_dispatch(frame));
        return (int)a[0] == PR_SET_SECCOMP ? seccomp(frame, a[1] != SECCOMP_MODE_FILTER, 0, a[2])
                                           : KW_PASS;
    case SYS_seccomp:
        if ((unsigned)a[0] > SECCOMP_SET_MODE_FILTER)
            return KW_PASS;
        return seccomp(frame, (unsigned)a[0] == SECCOMP_SET_MODE_STRICT, a[1], a[2]);
    case SYS_execve:
    case SYS_execveat:
        return done(frame, kw_exec(frame->number, a));
    default:
        return KW_PASS;
    }
}
