/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/process/threads.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/gates/view.h"
#include "sdk/monitor/operations.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/signals/stacks.h"

/* Records that are tried for reuse before a new one is made. */
#define TRIES 4

static long process_id;
static size_t made;
static size_t cursor;
static bool forking;

bool kw_threads_were_made(void)
{
    return made > 1;
}

bool kw_is_vfork_child(void)
{
    return kw_syscall(SYS_getpid) != process_id;
}

/* Nothing tells the monitor that a thread has ended, so it asks when it needs a record. */
static bool is_free(const struct kw_thread *thread, long tid)
{
    return !thread->pid || thread->tid == tid ||
           kw_syscall(SYS_tgkill, thread->pid, thread->tid, 0) == -ESRCH;
}

long kw_thread_started(void)
{
    long tid = kw_syscall(SYS_gettid);
    if (!made)
        process_id = kw_syscall(SYS_getpid);
    bool full = made == kw_thread_limit();
    for (size_t tries = full ? made : kw_min(made, TRIES); tries; tries--) {
        cursor = (cursor + 1) % made;
        if (is_free(kw_thread_number(cursor), tid))
            return kw_thread_adopt(cursor);
    }
    long result = full ? -EAGAIN : kw_thread_adopt(made);
    if (!kw_failed(result))
        made++;
    return result;
}

void kw_thread_begin(void)
{
    if (kw_fixed.pku)
        kw_close_rights();
    long result = kw_monitor(KW_THREAD_STARTED);
    if (result == -EAGAIN)
        kw_crash("more than %lu threads at once", kw_thread_limit());
    if (kw_failed(result))
        kw_crash("can't give a thread its signal stack: %s", kw_error_text(result));
}

long kw_before_fork(void)
{
    if (forking)
        return -EINVAL;
    kw_each_domain(domain)
    {
        kw_domain_borrow(domain);
        kw_acquire(&domain->control->heap.lock);
    }
    if (!kw_fixed.pku)
        kw_view_before_fork();
    forking = true;
    return 0;
}

/* Only the forking thread lives on. Slots that the others held stay taken. */
static void become_child(void)
{
    stack_t stack = {0};
    kw_syscall(SYS_sigaltstack, 0, &stack);
    struct kw_thread *own = kw_thread_at((uintptr_t)stack.ss_sp);
    process_id = kw_syscall(SYS_getpid);
    for (size_t i = 0; i < made; i++)
        kw_thread_number(i)->pid = 0;
    if (own) {
        own->pid = process_id;
        own->tid = process_id;
    }
    /* The hooks follow a fork by themselves. */
    if (!kw_fixed.hooks)
        kw_enrol();
}

long kw_after_fork(void)
{
    bool child = kw_syscall(SYS_getpid) != process_id;
    if (forking) {
        if (!kw_fixed.pku)
            kw_view_after_fork(child);
        kw_each_domain(domain)
        {
            kw_release(&domain->control->heap.lock);
            kw_domain_return(domain);
        }
        forking = false;
    }
    if (child)
        become_child();
    return 0;
}
