/* SPDX-License-Identifier: Apache-2.0 */
/*
 * No other process may run the program's code in this one's memory. The hooks stop some system
 * calls only by killing the caller, which is sound only if the memory dies with it. So vfork, and
 * what spawn.h leaves to libc, get a copy of the memory instead, and the parent waits as usual.
 */
#include "sdk/monitor/outside/clone.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/inside/imports.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/confined/instance.h"
#include "sdk/monitor/outside/confined/strands.h"
#include "sdk/monitor/outside/tls.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

#include <linux/sched.h>

/*
 * A vfork child that can't exec leaves its error in its parent's stack frame. So what the child
 * has changed in the innermost frames when it exits is carried back through a shared page.
 */
struct letter {
    struct kw_range frames;
    bool written;
    uint8_t before[1024];
    uint8_t after[1024];
};

/* Set in a vfork child. */
static KW_PLAIN struct letter *letter_home;

bool kw_is_vfork_child(void)
{
    return letter_home;
}

/* A write would copy a page, so each is made only if it changes something. */
static void become_child(struct letter *letter)
{
    if (kw_local.segv_pending || kw_local.has_fence)
        kw_local.segv_pending = kw_local.has_fence = false;
    if (letter_home != letter)
        letter_home = letter;
}

void kw_before_exit(void)
{
    if (!letter_home)
        return;
    memcpy(letter_home->after, (const void *)letter_home->frames.start,
           kw_min(letter_home->frames.size, sizeof(letter_home->after)));
    letter_home->written = true;
}

static long spawn(const long arguments[6], uintptr_t sp)
{
    long page = kw_syscall(SYS_mmap, 0, sizeof(struct letter), PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1);
    if (kw_failed(page))
        return page;
    struct letter *letter = (struct letter *)page;
    uintptr_t end = sp + sizeof(letter->before);
    struct kw_range frames = kw_between(sp, kw_readable(end - 1) ? end : kw_page_up(sp));
    letter->frames = frames;
    memcpy(letter->before, (const void *)sp, frames.size);

    long result = kw_syscall(SYS_clone, arguments[0], 0, arguments[2], arguments[3], arguments[4]);
    if (result == 0) {
        become_child(letter);
        return 0;
    }
    for (size_t i = 0; letter->written && i < frames.size; i++) {
        if (letter->after[i] != letter->before[i])
            ((uint8_t *)sp)[i] = letter->after[i];
    }
    kw_unmap((struct kw_range){(uintptr_t)page, sizeof(*letter)});
    return result;
}

int kw_vfork(void)
{
    uintptr_t caller_sp = (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(uintptr_t);
    long result = spawn((long[6]){CLONE_VFORK | SIGCHLD}, caller_sp);
    if (!kw_failed(result))
        return (int)result;
    *kw_libc.errno_location() = (int)-result;
    return -1;
}

static long fork_now(const long arguments[6])
{
    long result = kw_fork(SYS_clone, arguments);
    if (result != 0)
        return result;
    bool had_fence = kw_local.has_fence;
    become_child(NULL);
    /* A signal's handler that has forked may return straight into a confined library. */
    if (had_fence && kw_local.crossing)
        kw_fence_start(kw_local.crossing->domain);
    return 0;
}

static long fork_with(const long arguments[6])
{
    return kw_fixed.common_pkey ? kw_fork_with_runtimes(fork_now, arguments) : fork_now(arguments);
}

long kw_fork_plain(void)
{
    return fork_with((long[6]){SIGCHLD});
}

static struct kw_violation violation_at(const struct kw_syscall_frame *frame, enum kw_cause cause)
{
    return (struct kw_violation){.cause = cause, .code = frame->resume};
}

/* Of this and the provider's may_hold_keys(), at least one sees the other's mark. */
static bool is_helper_without_keys(void)
{
    struct kw_tls_link *link = &kw_provider_link;
    if (!kw_fixed.helper || __atomic_load_n(&link->has_keys, __ATOMIC_SEQ_CST))
        return false;
    __atomic_store_n(&link->shares_view, true, __ATOMIC_SEQ_CST);
    return !__atomic_load_n(&link->has_keys, __ATOMIC_SEQ_CST);
}

static long start_thread(const struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    struct kw_violation violation = violation_at(frame, KW_CAUSE_SECOND_THREAD);
    if (!kw_fixed.back_end.thread_rights && !kw_asked(KW_GRANT_THREADS_SHARE_VIEW) &&
        !is_helper_without_keys() &&
        kw_forbid(&violation, EPERM,
                  "was refused a second thread, which would share the mprotect back end's one view "
                  "(allow it with unsafe: [threads-share-view])"))
        return -EPERM;
    if (!a[1])
        return -EINVAL;
    struct kw_birth *birth = (struct kw_birth *)(((uintptr_t)a[1] - sizeof(*birth)) & -16UL);
    uint64_t mask = kw_block_signals();
    *birth = (struct kw_birth){.frame = *frame, .mask = mask};
    birth->frame.number = 0;
    birth->frame.sp = (uintptr_t)a[1];
    __asm__("stmxcsr %0" : "=m"(birth->mxcsr));
    long result = kw_monitor(start_thread, .flags = (unsigned long)a[0], .birth = (uintptr_t)birth,
                             .parent_tid = (uintptr_t)a[2], .child_tid = (uintptr_t)a[3],
                             .tls = (uintptr_t)a[4]);
    kw_restore_signals(mask);
    return result;
}

void kw_thread_begin(const struct kw_birth *birth)
{
    __asm__ volatile("ldmxcsr %0" : : "m"(birth->mxcsr));
    kw_restore_signals(birth->mask);
}

long kw_clone(struct kw_syscall_frame *frame)
{
    long arguments[6];
    memcpy(arguments, frame->arguments, sizeof(arguments));
    long flags = arguments[0];
    struct kw_violation violation = violation_at(frame, KW_CAUSE_KERNEL_ROUTE);
    if (flags & CLONE_THREAD)
        return start_thread(frame);
    if ((flags & CLONE_VM) && !(flags & CLONE_VFORK))
        return kw_deny(&violation, EPERM, "was refused a process that shares its memory");

    /* The child has memory of its own, so it can return through here and change stacks after. */
    arguments[0] &= ~(long)CLONE_VM;
    arguments[1] = 0;
    long result = flags & CLONE_VFORK ? spawn(arguments, frame->sp) : fork_with(arguments);
    if (result == 0 && frame->arguments[1])
        frame->sp = (uintptr_t)frame->arguments[1];
    return result;
}

int kw_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                      void *argument)
{
    const struct kw_domain *domain = kw_current_domain();
    /* A strict domain has only its declared entry points, so its threads start outside. */
    if (domain && !kw_is_strict(domain))
        start = KW_GATED(domain, start);
    return kw_libc.pthread_create(thread, attributes, start, argument);
}
