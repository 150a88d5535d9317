/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/strands.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/lookup/threads.h"
#include "sdk/monitor/outside/confined/entering.h"
#include "sdk/monitor/outside/confined/instance.h"
#include "sdk/monitor/outside/confined/piles.h"
#include "sdk/monitor/outside/confined/recovery.h"
#include "sdk/monitor/outside/confined/strand_table.h"
#include "sdk/monitor/report/report.h"

#include <linux/futex.h>
#include <sched.h>

#define THREAD_FLAGS                                                                               \
    (CLONE_VM | CLONE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

struct kw_forking {
    long (*fork)(const long[6]);
    const long *arguments;
    size_t next; /* Domain. */
    long result;
    bool is_done;
};

static bool can_point_at(const struct kw_domain *domain, uintptr_t thread_pointer)
{
    struct kw_range gap = kw_gap_below(thread_pointer);
    enum kw_area area = kw_area_of(domain, (struct kw_range){gap.start, gap.size + KW_TCB_SIZE});
    return thread_pointer % KW_PAGE == 0 && (area == KW_AREA_HEAP || area == KW_AREA_SPARE);
}

/* The gates rely on it. From then on the monitor lets nothing else change those pages. */
static long close_gap(const struct kw_strand *strand)
{
    return kw_runtime_protect(strand->domain, kw_gap_below(strand->thread_pointer), PROT_NONE);
}

/* Once its word is clear, the runtime may give its memory to another thread. */
static void free_strand(struct kw_strand *strand)
{
    uint32_t *id = (uint32_t *)strand->id_word;
    const struct kw_domain *domain = strand->domain;
    struct kw_range gap = kw_gap_below(strand->thread_pointer);
    kw_piles_free(strand, true);
    kw_strand_forget(strand);
    kw_runtime_protect(domain, gap, PROT_READ | PROT_WRITE);
    if (id) {
        /* The kernel writes it, since the library may have unmapped it. */
        kw_syscall6(SYS_futex, (long)id, FUTEX_WAKE_OP, 1, 0, (long)id,
                    FUTEX_OP(FUTEX_OP_SET, 0, FUTEX_OP_CMP_EQ, 0));
    }
}

static void carry(struct kw_strand *strand)
{
    kw_local.strands[strand->domain->number] = (uint16_t)(strand - kw_strands);
}

struct kw_strand *kw_first_strand(const struct kw_domain *domain, uintptr_t thread_pointer)
{
    struct kw_strand *strand = kw_strand_new(domain, thread_pointer);
    if (!strand)
        kw_gate_fault(domain, "ran out of threads");
    carry(strand);
    return strand;
}

long kw_strand_move(struct kw_strand *strand, uintptr_t thread_pointer)
{
    if (strand->rest || strand->id_word || !can_point_at(strand->domain, thread_pointer))
        return -EPERM;
    strand->thread_pointer = thread_pointer;
    kw_strand_mark(strand);
    return 0;
}

/* Only a thread of the runtime can make another. The caller holds the nursery's lock. */
static struct kw_strand *bear(struct kw_strand *creator)
{
    struct kw_runtime *runtime = &kw_runtimes[creator->domain->number];
    runtime->creator = creator;
    runtime->born = NULL;
    kw_confined_run(creator, &(struct kw_call){0}, (uintptr_t)runtime->exports.new_thread);
    runtime->creator = NULL;
    struct kw_strand *born = runtime->born;
    return born && born->rest && !kw_has_failed(creator->domain) ? born : NULL;
}

long kw_nursery_start(const struct kw_domain *domain)
{
    struct kw_runtime *runtime = &kw_runtimes[domain->number];
    runtime->nursery = bear(kw_own_strand(domain));
    if (!runtime->first_nursery && (domain->rule->flags & KW_DOMAIN_FAILS))
        runtime->first_nursery = runtime->nursery;
    return runtime->nursery ? 0 : -ENOMEM;
}

struct kw_strand *kw_adopt_strand(const struct kw_domain *domain)
{
    struct kw_runtime *runtime = &kw_runtimes[domain->number];
    uint64_t mask = kw_hold_off_handlers();
    kw_acquire(&runtime->nursery_lock);
    struct kw_strand *strand = runtime->nursery ? bear(runtime->nursery) : NULL;
    kw_release(&runtime->nursery_lock);
    if (strand)
        carry(strand);
    else if (!runtime->can_fail)
        kw_gate_fault(domain, "ran out of memory or threads");
    else if (!__atomic_exchange_n(&runtime->has_failed, true, __ATOMIC_SEQ_CST))
        kw_deny(&(struct kw_violation){.cause = KW_CAUSE_GATE, .domain = domain}, ENOMEM,
                "ran out of memory or threads in domain \"%s\"", domain->rule->name);
    kw_restore_signals(mask);
    return strand;
}

static void begin(struct kw_strand *strand)
{
    kw_confined_run(strand, &(struct kw_call){.registers = {strand->begin[0], strand->begin[1]}},
                    (uintptr_t)kw_runtime_begin);
}

/* By the time that it runs, the strand may have gone with its instance. */
union errand {
    void *whole;
    struct {
        uint32_t instance;
        uint16_t strand, domain;
    };
};

static void *run_librarys_thread(void *argument)
{
    union errand errand = {argument};
    const struct kw_domain *domain = &kw_fixed.domains[errand.domain];
    struct kw_strand *strand = &kw_strands[errand.strand];
    if (!kw_instance_hold(domain))
        return NULL;
    if (kw_runtimes[errand.domain].instance == errand.instance) {
        carry(strand);
        strand->may_end = true;
        begin(strand);
        kw_local.strands[errand.domain] = 0;
        free_strand(strand);
    }
    kw_instance_release(domain);
    /* A call that waits for this thread would wait for ever. */
    if (kw_has_failed(domain) && kw_instance_await(domain))
        kw_instance_release(domain);
    return NULL;
}

/* The program knows nothing of this thread, so it gets none of the program's signals. */
static int start_carrier(struct kw_strand *strand)
{
    pthread_t thread;
    union errand errand = {.instance = kw_runtimes[strand->number].instance,
                           .strand = (uint16_t)(strand - kw_strands),
                           .domain = strand->number};
    uint64_t mask = kw_hold_off_handlers();
    int error = kw_generation
                    ? kw_libc.pthread_create(&thread, NULL, run_librarys_thread, errand.whole)
                    : EAGAIN;
    kw_restore_signals(mask);
    if (!kw_generation)
        kw_warn("can't start a thread for a constructor in confined domain \"%s\"",
                strand->domain->rule->name);
    return error ? error : kw_libc.pthread_detach(thread);
}

static long fork_from(struct kw_forking *forking);

/* NOLINTBEGIN(misc-no-recursion): once for each domain, and by way of its runtime. */
static long serve_fork(const struct kw_strand *own, struct kw_forking *forking)
{
    struct kw_runtime *runtime = &kw_runtimes[own->number];
    runtime->creator = NULL; /* It gets only one. */
    long result = fork_from(forking);
    for (size_t i = 1; result == 0 && i <= kw_strands_made; i++) {
        if (kw_strands[i].domain == own->domain && &kw_strands[i] != own &&
            &kw_strands[i] != runtime->first_nursery)
            free_strand(&kw_strands[i]);
    }
    return result;
}

long kw_strand_clone(struct kw_strand *parent, const struct kw_syscall_frame *frame)
{
    const struct kw_domain *domain = parent->domain;
    struct kw_runtime *runtime = &kw_runtimes[domain->number];
    const long *a = frame->arguments;
    struct kw_forking *forking = KW_ONCE(runtime->forking);
    if (!(a[0] & CLONE_VM) && forking && runtime->creator == parent)
        return serve_fork(parent, forking);
    if ((a[0] & THREAD_FLAGS) != THREAD_FLAGS || a[2] != a[3] ||
        !kw_in_arena(domain, (struct kw_range){(uintptr_t)a[2], sizeof(int)}) ||
        !can_point_at(domain, (uintptr_t)a[4]))
        return -EPERM;

    struct kw_strand *strand = kw_strand_new(domain, (uintptr_t)a[4]);
    if (!strand)
        return -EAGAIN;
    if (close_gap(strand)) {
        kw_strand_forget(strand);
        return -EPERM;
    }
    int id = *(int *)a[2] = kw_strand_id(strand);
    strand->id_word = (uintptr_t)a[2];
    strand->begin[0] = (uintptr_t)a[1];
    strand->begin[1] = frame->resume;
    if (runtime->creator == parent && !forking && !runtime->born) {
        begin(runtime->born = strand);
    } else if (start_carrier(strand)) {
        free_strand(strand);
        return -EAGAIN;
    }
    return id;
}

static long fork_from(struct kw_forking *forking)
{
    while (forking->next < kw_fixed.domain_count) {
        const struct kw_domain *domain = &kw_fixed.domains[forking->next++];
        struct kw_runtime *runtime = &kw_runtimes[domain->number];
        /* With one thread, no lock is held that the child would miss. */
        if (!runtime->nursery || (kw_threads_made <= 1 && !*runtime->exports.has_fork_handlers))
            continue;
        if (!kw_instance_await(domain))
            continue;
        struct kw_strand *strand = kw_own_strand(domain);
        uint64_t mask = kw_hold_off_handlers();
        kw_acquire(&runtime->nursery_lock);
        runtime->forking = forking;
        runtime->creator = strand;
        kw_confined_run(strand, &(struct kw_call){0}, (uintptr_t)runtime->exports.fork);
        runtime->creator = NULL;
        runtime->forking = NULL;
        if (forking->result == 0)
            kw_nursery_start(domain);
        kw_release(&runtime->nursery_lock);
        kw_restore_signals(mask);
        kw_instance_release(domain);
        if (forking->is_done)
            return forking->result;
    }
    forking->is_done = true;
    return forking->result = forking->fork(forking->arguments);
}
/* NOLINTEND(misc-no-recursion) */

long kw_fork_with_runtimes(long (*fork)(const long[6]), const long arguments[6])
{
    /* A protected library's rights would be lost on the way. */
    if (kw_current_domain())
        return fork(arguments);
    return fork_from(&(struct kw_forking){fork, arguments, 0, -EAGAIN, false});
}

void kw_strand_rest(struct kw_strand *strand, const struct kw_syscall_frame *frame)
{
    const struct kw_domain *domain = strand->domain;
    struct kw_runtime_exports *exports = &kw_runtimes[domain->number].exports;
    const long *a = frame->arguments;
    bool is_first = !exports->load;
    if (strand->rest || strand->may_end || kw_local.crossing->function ||
        !kw_contains(domain->arena, (uintptr_t)a[1]) ||
        (is_first && !kw_contains(domain->arena, (uintptr_t)a[2])))
        kw_stop_for(domain, "misused a gate");
    strand->rest = (uintptr_t)a[0];
    strand->error = (int *)a[1];
    /* No library is there yet to tamper with these. */
    if (is_first) {
        *exports = *(const struct kw_runtime_exports *)a[2];
        if (close_gap(strand))
            kw_gate_fault(domain, "can't guard its thread pointer");
    }
}

static void end_strand(const struct kw_domain *domain)
{
    struct kw_strand *strand = &kw_strands[kw_local.strands[domain->number]];
    /* A runtime's main thread would end all of it. */
    if (!strand->id_word)
        return;
    strand->may_end = true;
    kw_confined_run(strand, &(struct kw_call){.registers = {strand->rest}},
                    (uintptr_t)kw_runtimes[domain->number].exports.end_thread);
    kw_local.strands[domain->number] = 0;
    free_strand(strand);
}

void kw_strands_end(void)
{
    kw_each_domain (domain) {
        if (!kw_local.strands[domain->number] || !kw_instance_hold(domain))
            continue;
        end_strand(domain);
        kw_instance_release(domain);
    }
}
