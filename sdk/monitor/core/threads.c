/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/threads.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/lookup/threads.h"
#include "sdk/monitor/memory/pages.h"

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

static size_t cursor;
static const struct kw_thread *kept; /* For the fork that is under way. */

/* Makes the next record and its signal stack usable. */
static struct kw_thread *make_record(long *error)
{
    struct kw_thread *thread = kw_thread_number(kw_threads_made);
    struct kw_range record = {(uintptr_t)thread, KW_THREAD_SIZE};
    struct kw_range stack = {kw_fixed.signal_stacks.start + kw_threads_made * KW_THREAD_SIZE,
                             record.size};
    /* A sealed record stays, even if there is then no memory for its stack. */
    static const struct kw_thread *mapped;
    *error = mapped == thread ? 0 : kw_commit_pages(record, kw_signal_stack_key(true));
    mapped = kw_failed(*error) ? NULL : thread;
    if (!kw_failed(*error))
        *error = kw_commit_pages(stack, kw_signal_stack_key(kw_fixed.private_frames));
    /* Or each fork would copy the page tables of all the threads that there have ever been. */
    if (!kw_failed(*error) && kw_threads_made) {
        kw_syscall(SYS_madvise, record.start, record.size, MADV_WIPEONFORK);
        kw_syscall(SYS_madvise, stack.start, stack.size, MADV_WIPEONFORK);
    }
    kw_threads_made += !kw_failed(*error);
    return kw_failed(*error) ? NULL : thread;
}

static struct kw_thread *own_record(void)
{
    stack_t stack = {0};
    kw_syscall(SYS_sigaltstack, 0, &stack);
    return kw_thread_at((uintptr_t)stack.ss_sp);
}

void kw_keep_own_thread(void)
{
    const struct kw_thread *own = own_record();
    kept = own == kw_thread_number(0) ? NULL : own;
    if (kept)
        kw_syscall(SYS_madvise, kept, KW_THREAD_SIZE, MADV_KEEPONFORK);
}

void kw_wipe_kept_thread(void)
{
    if (kept)
        kw_syscall(SYS_madvise, kept, KW_THREAD_SIZE, MADV_WIPEONFORK);
    kept = NULL;
}

/* Nothing tells the monitor that a thread has ended, so it asks when it needs a record. */
static struct kw_thread *free_record(void)
{
    long pid = kw_syscall(SYS_getpid);
    struct kw_thread *own = own_record();
    /* After a fork, the one thread that is left has a new id. */
    if (!own || kw_failed(own->tid = kw_syscall(SYS_gettid)))
        return NULL;
    bool full = kw_threads_made == kw_thread_limit();
    for (size_t tries = full ? kw_threads_made : kw_min(kw_threads_made, TRIES); tries; tries--) {
        cursor = (cursor + 1) % kw_threads_made;
        struct kw_thread *thread = kw_thread_number(cursor);
        if (!thread->tid || kw_syscall(SYS_tgkill, pid, thread->tid, 0) == -ESRCH)
            return thread;
    }
    return full ? NULL : make_record(&(long){0});
}

long kw_serve_start_thread(const struct kw_start_thread_request *request)
{
    unsigned long flags = request->flags;
    /* The kernel writes the id with our rights, and the stack protector reads TLS with a domain's.
     */
    if ((flags & ~(unsigned long)THREAD_FLAGS) || !(flags & CLONE_THREAD) ||
        !kw_is_outside((struct kw_range){request->parent_tid, sizeof(int)}) ||
        !kw_is_outside((struct kw_range){request->child_tid, sizeof(int)}) ||
        !kw_is_outside((struct kw_range){request->tls, TLS_HEADER_SIZE}))
        return -EINVAL;
    struct kw_thread *thread = free_record();
    if (!thread)
        return -EAGAIN;
    *thread = (struct kw_thread){.cradle = {kw_signal_stack_of(thread), request->birth}};
    long result =
        kw_clone_to(flags, &thread->cradle, request->parent_tid, request->child_tid, request->tls);
    thread->tid = kw_failed(result) ? 0 : result;
    return result;
}

static uintptr_t loader_variable(const char *name)
{
    const struct kw_image *loader = &kw_object_with_base(kw_auxv(AT_BASE))->image;
    struct kw_symbol symbol = {0};
    return kw_image_next(loader, name, &symbol) ? loader->base + symbol.entry.st_value : 0;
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
    long result =
        kw_syscall(SYS_rseq, (char *)__builtin_thread_pointer() + *offset,
                   kw_max(*size, GLIBC_RSEQ_SIZE), RSEQ_FLAG_UNREGISTER, GLIBC_RSEQ_SIGNATURE);
    if (kw_failed(result))
        kw_refuse("can't unregister rseq: %s", kw_error_text(result));
    *size = 0;
}

void kw_threads_start_up(void)
{
    long result;
    make_record(&result);
    stack_t stack = kw_signal_stack_of(kw_thread_number(0));
    if (!kw_failed(result))
        result = kw_syscall(SYS_sigaltstack, &stack);
    if (kw_failed(result))
        kw_refuse("can't set up a signal stack: %s", kw_error_text(result));
    kw_thread_number(0)->tid = kw_syscall(SYS_getpid);
    end_rseq();
}
