/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/recovery.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/outside/confined/descriptors.h"
#include "sdk/monitor/outside/confined/paths.h"
#include "sdk/monitor/outside/confined/strand_table.h"

#include <time.h>

#define FIRST_PAUSE 20000L
#define LONGEST_PAUSE 2000000L

static void pause_for(long *nanoseconds)
{
    struct timespec time = {0, *nanoseconds};
    kw_syscall(SYS_nanosleep, &time, 0);
    *nanoseconds = (long)kw_min(2 * *nanoseconds, LONGEST_PAUSE);
}

/* False if the thread has no hold. One that a fork has left behind has none. */
static bool rouse(struct kw_fence *fence, size_t domain, int process)
{
    siginfo_t info = {.si_signo = SIGSYS, .si_code = SI_QUEUE};
    info.si_int = KW_ROUSING;
    __atomic_store_n(&fence->is_being_roused, true, __ATOMIC_SEQ_CST);
    bool is_busy = __atomic_load_n(&fence->busy[domain], __ATOMIC_SEQ_CST);
    if (is_busy && kw_syscall(SYS_rt_tgsigqueueinfo, process, fence->tid, SIGSYS, &info) == -ESRCH)
        is_busy = false;
    __atomic_store_n(&fence->is_being_roused, false, __ATOMIC_SEQ_CST);
    return is_busy;
}

static void replace(const struct kw_domain *domain, int process)
{
    struct kw_runtime *runtime = &kw_runtimes[domain->number];
    for (long pause = FIRST_PAUSE;; pause_for(&pause)) {
        bool is_held = false;
        for (size_t i = 0; i < KW_ONCE(kw_threads_made); i++)
            is_held |= kw_fences[i].tid && rouse(&kw_fences[i], domain->number, process);
        if (!is_held)
            break;
    }
    kw_strands_forget(domain);
    kw_forget_descriptors(domain);
    kw_forget_paths(domain);
    long result = kw_monitor(runtime_restore, domain->number);
    if (kw_failed(result))
        kw_crash("can't renew domain \"%s\": %s", domain->rule->name, kw_error_text(result));
    runtime->followed = 0;
    runtime->instance++;
    __atomic_store_n(&runtime->has_failed, false, __ATOMIC_SEQ_CST);
}

/* A handler that ran meanwhile could call the library, and would wait for this very thread. */
static bool try_to_replace(const struct kw_domain *domain)
{
    int *recoverer = &kw_runtimes[domain->number].recoverer;
    int process = (int)kw_syscall(SYS_getpid);
    uint64_t mask = kw_hold_off_handlers();
    int seen = KW_ONCE(*recoverer);
    bool is_ours = seen != process && __sync_bool_compare_and_swap(recoverer, seen, process);
    if (is_ours && kw_has_failed(domain))
        replace(domain, process);
    if (is_ours)
        __atomic_store_n(recoverer, 0, __ATOMIC_RELEASE);
    kw_restore_signals(mask);
    return is_ours;
}

bool kw_instance_await(const struct kw_domain *domain)
{
    for (long pause = FIRST_PAUSE; !kw_instance_hold(domain);) {
        if (kw_local.fence->busy[domain->number])
            return false;
        if (!try_to_replace(domain))
            pause_for(&pause);
    }
    return true;
}
