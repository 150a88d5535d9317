/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/process/threads.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/code/objects.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/gates/view.h"
#include "sdk/monitor/operations.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/signals/stacks.h"

#include <linux/rseq.h>
#include <linux/sched.h>

/* Records that are tried for reuse before a new one is made. */
#define TRIES 4
#define THREAD_FLAGS                                                                               \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |            \
     CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | CLONE_DETACHED | CLONE_IO)
/* glibc's tcbhead_t. It lies less than a page from its stack's end, and the monitor may be next. */
#define TLS_HEADER_SIZE 704
#define GLIBC_RSEQ_SIZE 32
#define GLIBC_RSEQ_SIGNATURE 0x53053053

/* In syscalls.S. The child starts on "cradle", with the monitor's rights. */
long kw_clone_to(unsigned long flags, struct kw_cradle *cradle, uintptr_t parent_tid,
                 uintptr_t child_tid, uintptr_t tls);

static long process_id;
static size_t made;
static size_t cursor;
static bool forking;

bool kw_threads_were_made(void)
{
    return made > 1;
}

static struct kw_thread *own_record(void)
{
    stack_t stack = {0};
    kw_syscall(SYS_sigaltstack, 0, &stack);
    return kw_thread_at((uintptr_t)stack.ss_sp);
}

/* Nothing tells the monitor that a thread has ended, so it asks when it needs a record. */
static struct kw_thread *free_record(void)
{
    long pid = kw_syscall(SYS_getpid);
    struct kw_thread *own = own_record();
    /* After a fork, the one thread that is left has a new id. */
    if (!own || kw_failed(own->tid = kw_syscall(SYS_gettid)))
        return NULL;
    bool full = made == kw_thread_limit();
    for (size_t tries = full ? made : kw_min(made, TRIES); tries; tries--) {
        cursor = (cursor + 1) % made;
        struct kw_thread *thread = kw_thread_number(cursor);
        if (!thread->tid || kw_syscall(SYS_tgkill, pid, thread->tid, 0) == -ESRCH)
            return thread;
    }
    return full || kw_failed(kw_thread_make(made)) ? NULL : kw_thread_number(made++);
}

long kw_start_thread(unsigned long flags, uintptr_t birth, uintptr_t parent_tid,
                     uintptr_t child_tid, uintptr_t tls)
{
    /* The kernel writes the id with our rights, and the stack protector reads TLS with a domain's.
     */
    if ((flags & ~(unsigned long)THREAD_FLAGS) || !(flags & CLONE_THREAD) ||
        !kw_is_outside((struct kw_range){parent_tid, sizeof(int)}) ||
        !kw_is_outside((struct kw_range){child_tid, sizeof(int)}) ||
        !kw_is_outside((struct kw_range){tls, TLS_HEADER_SIZE}))
        return -EINVAL;
    struct kw_thread *thread = free_record();
    if (!thread)
        return -EAGAIN;
    *thread = (struct kw_thread){.cradle = {kw_signal_stack_of(thread), birth}};
    kw_touch_witness();
    long result = kw_clone_to(flags, &thread->cradle, parent_tid, child_tid, tls);
    thread->tid = kw_failed(result) ? 0 : result;
    return result;
}

static uintptr_t loader_variable(const char *name)
{
    const struct kw_image *loader = &kw_object_with_base(kw_auxv(AT_BASE))->image;
    const Elf64_Sym *symbol = kw_image_next(loader, name, NULL);
    return symbol ? loader->base + symbol->st_value : 0;
}

/*
 * The kernel would send a preempted domain to whatever abort address outside code has left in the
 * rseq area. glibc registers a new thread only if its parent is registered.
 */
static void end_rseq(void)
{
    unsigned *size = (unsigned *)loader_variable("__rseq_size");
    const ptrdiff_t *offset = (const ptrdiff_t *)loader_variable("__rseq_offset");
    if (!size || !offset || !*size)
        return;
    kw_touch_witness();
    long result =
        kw_syscall(SYS_rseq, (char *)__builtin_thread_pointer() + *offset,
                   kw_max(*size, GLIBC_RSEQ_SIZE), RSEQ_FLAG_UNREGISTER, GLIBC_RSEQ_SIGNATURE);
    if (kw_failed(result))
        kw_refuse("can't unregister rseq: %s", kw_error_text(result));
    *size = 0;
}

void kw_threads_start_up(void)
{
    long result = kw_thread_make(made++);
    stack_t stack = kw_signal_stack_of(kw_thread_number(0));
    kw_touch_witness();
    if (!kw_failed(result))
        result = kw_syscall(SYS_sigaltstack, &stack);
    if (kw_failed(result))
        kw_refuse("can't set up a signal stack: %s", kw_error_text(result));
    kw_thread_number(0)->tid = process_id = kw_syscall(SYS_getpid);
    end_rseq();
}

long kw_before_fork(void)
{
    if (forking)
        return -EINVAL;
    kw_each_domain (domain) {
        kw_domain_borrow(domain);
        kw_acquire(&domain->control->heap.lock);
    }
    if (!kw_fixed.pku)
        kw_view_before_fork();
    forking = true;
    return 0;
}

/* In a child, the slots that other threads held stay taken. */
long kw_after_fork(void)
{
    long pid = kw_syscall(SYS_getpid);
    bool child = pid != process_id;
    process_id = pid;
    if (forking) {
        if (!kw_fixed.pku)
            kw_view_after_fork(child);
        kw_each_domain (domain) {
            kw_release(&domain->control->heap.lock);
            kw_domain_return(domain);
        }
        forking = false;
    }
    /* The hooks follow a fork by themselves. */
    if (child && !kw_fixed.hooks)
        kw_enrol();
    return 0;
}
