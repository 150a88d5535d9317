/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/process/syscalls.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/code/mapping.h"
#include "sdk/monitor/domains/filter.h"
#include "sdk/monitor/operations.h"
#include "sdk/monitor/process/exec.h"
#include "sdk/monitor/process/keys.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/signals/actions.h"

#include <linux/sched.h>
#include <linux/shm.h>

const uint16_t kw_diverted_syscalls[] = {
    SYS_mmap,  SYS_mprotect,     SYS_pkey_mprotect,  SYS_pkey_free,
    SYS_shmat, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_sigaltstack,
    SYS_clone, SYS_clone3,       SYS_execve,         SYS_execveat,
};
const size_t kw_diverted_syscall_count = KW_COUNT(kw_diverted_syscalls);

static enum kw_disposal done(struct kw_syscall_frame *frame, long result)
{
    frame->number = result;
    return KW_DONE;
}

/* The child has memory of its own, so it can return through here and change stacks afterwards. */
static enum kw_disposal fork_to(struct kw_syscall_frame *frame, const long arguments[6],
                                uintptr_t stack)
{
    long result = kw_fork(frame->number, arguments);
    if (result == 0) {
        kw_local.segv_pending = false;
        kw_local.errno_address = 0;
        frame->sp = stack ? stack : frame->sp;
    }
    return done(frame, result);
}

static enum kw_disposal share_memory(struct kw_syscall_frame *frame, uint64_t flags,
                                     uintptr_t stack)
{
    bool thread = !(flags & CLONE_VFORK);
    if (!stack)
        return done(frame, -EINVAL); /* The child would return through this very frame. */
    if (thread && !kw_fixed.pku && !kw_asked(KW_GRANT_THREADS_SHARE_VIEW)) {
        struct kw_violation violation = {.cause = KW_CAUSE_SECOND_THREAD, .code = frame->resume};
        long error = kw_forbid(&violation, EPERM,
                               "was refused a second thread, since on the mprotect back end "
                               "all threads share one view of a domain (allow it with unsafe: "
                               "[threads-share-view]),");
        if (error)
            return done(frame, error);
    }
    ((uintptr_t *)stack)[-1] = frame->resume;
    ((uintptr_t *)stack)[-2] = thread;
    return KW_PASS_CLONE;
}

static enum kw_disposal clone(struct kw_syscall_frame *frame)
{
    long arguments[6];
    memcpy(arguments, frame->arguments, sizeof(arguments));
    uintptr_t stack = (uintptr_t)arguments[1];
    arguments[1] = 0;
    if (arguments[0] & CLONE_VM)
        return share_memory(frame, (uint64_t)arguments[0], stack);
    return fork_to(frame, arguments, stack);
}

static enum kw_disposal clone3(struct kw_syscall_frame *frame)
{
    struct clone_args request = {0};
    size_t size = (size_t)frame->arguments[1];
    if (size < CLONE_ARGS_SIZE_VER0 || !frame->arguments[0])
        return KW_PASS;
    memcpy(&request, (const void *)frame->arguments[0], kw_min(size, sizeof(request)));
    /* Callers fall back to clone. Clearing the handlers would clear the monitor's too. */
    if (size > sizeof(request) || (request.flags & CLONE_CLEAR_SIGHAND))
        return done(frame, -ENOSYS);
    uintptr_t stack = request.stack ? request.stack + request.stack_size : 0;
    if (request.flags & CLONE_VM)
        return share_memory(frame, request.flags, stack);
    request.stack = request.stack_size = 0;
    return fork_to(frame, (long[6]){(long)&request, (long)size}, stack);
}

static enum kw_disposal executable_memory(struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    bool mapping = frame->number == SYS_mmap;
    bool keyed = frame->number == SYS_pkey_mprotect && (int)a[3] > 0;
    long result;
    if (keyed || frame->number == SYS_shmat || (a[2] & PROT_WRITE))
        result = KW_NOT_INSPECTABLE;
    else if (mapping)
        result = kw_monitor(KW_MAP_CODE, a[0], a[1], (uint32_t)a[2] | a[3] << 32, a[4], a[5]);
    else
        result = kw_monitor(KW_PROTECT_CODE, a[0], a[1], a[2]);

    if (result != KW_NOT_INSPECTABLE)
        return done(frame, result);
    if (kw_asked(KW_GRANT_WRITABLE_CODE))
        return KW_PASS;
    bool writable = frame->number != SYS_shmat && (a[2] & PROT_WRITE);
    bool jit_helps = !writable && !kw_granted(KW_GRANT_JIT_INSPECT);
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

enum kw_disposal kw_syscall_diverted(struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    /* These would come from the monitor's code, which the filter lets through. */
    long error = kw_local.filtering ? kw_filter_diverted(frame->number, frame->resume) : 0;
    if (error)
        return done(frame, error);
    switch (frame->number) {
    case SYS_pkey_mprotect:
        if (kw_key_is_ours((int)a[3]))
            return done(frame, -EINVAL);
        __attribute__((fallthrough));
    case SYS_mmap:
    case SYS_mprotect:
        return a[2] & PROT_EXEC ? executable_memory(frame) : KW_PASS;
    case SYS_shmat:
        return a[2] & SHM_EXEC ? executable_memory(frame) : KW_PASS;
    case SYS_pkey_free:
        return kw_key_is_ours((int)a[0]) ? done(frame, -EINVAL) : KW_PASS;
    case SYS_rt_sigaction:
        return done(frame, kw_sigaction((int)a[0], (const void *)a[1], (void *)a[2], a[3]));
    case SYS_rt_sigprocmask:
        return done(frame, kw_sigprocmask((int)a[0], (const void *)a[1], (void *)a[2], a[3]));
    case SYS_sigaltstack:
        return done(frame, kw_sigaltstack((const void *)a[0], (void *)a[1], frame->sp));
    case SYS_fork:
        return fork_to(frame, a, 0);
    case SYS_vfork:
        frame->number = SYS_fork; /* From syscall(), whose frame no vfork child could share. */
        return fork_to(frame, a, 0);
    case SYS_clone:
        return clone(frame);
    case SYS_clone3:
        return clone3(frame);
    case SYS_execve:
    case SYS_execveat:
        return done(frame, kw_exec(frame->number, a));
    default:
        return KW_PASS;
    }
}
