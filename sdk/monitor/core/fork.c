/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/fork.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/core/enrol.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/core/threads.h"
#include "sdk/monitor/core/visits.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/spawn.h"
#include "sdk/monitor/lookup/protected.h"

static long process_id;
static bool heaps_locked;

void kw_forks_start_up(void)
{
    process_id = kw_syscall(SYS_getpid);
}

/* The kernel may clear the script's first word while the child still has our rights. */
long kw_serve_spawn(const struct kw_spawn_request *request)
{
    uint64_t all = ~0UL;
    if (!kw_is_outside((struct kw_range){request->script, sizeof(struct kw_script)}))
        return -EINVAL;
    long result = kw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, 0, sizeof(all));
    return kw_failed(result) ? result : kw_start_script((struct kw_script *)request->script);
}

/* A private runtime locks its own. */
static void lock_heaps(bool locked)
{
    kw_each_domain (domain) {
        if (!kw_is_confined(domain))
            kw_visit_lock_heap(domain, locked);
    }
}

long kw_serve_before_fork(const struct kw_before_fork_request *request)
{
    process_id = kw_syscall(SYS_getpid);
    if (request->has_parked)
        kw_keep_own_thread();
    lock_heaps(true);
    kw_fixed.back_end.before_fork();
    heaps_locked = true;
    return 0;
}

/* In a child, the slots that other threads held stay taken. */
long kw_serve_after_fork(const struct kw_after_fork_request *request)
{
    (void)request;
    long pid = kw_syscall(SYS_getpid);
    bool child = pid != process_id;
    process_id = pid;
    if (heaps_locked) {
        kw_fixed.back_end.after_fork(child);
        lock_heaps(false);
        kw_wipe_kept_thread();
        heaps_locked = false;
    }
    /* The hooks follow a fork by themselves. */
    if (child && !kw_fixed.hooks)
        kw_enrol();
    return 0;
}
