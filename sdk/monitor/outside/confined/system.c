/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/system.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/lent.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/outside/confined/descriptors.h"
#include "sdk/monitor/outside/confined/fence.h"
#include "sdk/monitor/outside/confined/instance.h"
#include "sdk/monitor/outside/confined/strands.h"
#include "sdk/monitor/outside/confined/strays.h"
#include "sdk/monitor/outside/confined/streams.h"
#include "sdk/monitor/report/report.h"

#include <asm/prctl.h>
#include <sched.h>
#include <sys/stat.h>

/* glibc sets its handler when it first makes a thread. Only setuid and its like send it. */
#define SET_IDS_SIGNAL 33
#define THREAD_HEAP_SIZE (64L << 20) /* glibc's. */

static long map(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    int flags = (int)a[3];
    bool is_anonymous = flags & MAP_ANONYMOUS;
    if ((a[2] & PROT_EXEC) &&
        (is_anonymous || (a[2] & PROT_WRITE) || (flags & MAP_TYPE) != MAP_PRIVATE))
        return kw_fence_deny(crossing, frame);
    struct kw_range fixed = {(uintptr_t)a[0], kw_page_up((size_t)a[1])};
    if ((flags & MAP_FIXED) && kw_area_of(crossing->domain, fixed) >= KW_AREA_RING)
        return kw_fence_deny(crossing, frame);
    long error = is_anonymous ? 0 : kw_fence_descriptor(crossing, frame, (int)a[4]);
    if (error || a[5] % KW_PAGE || (uint64_t)a[5] / KW_PAGE > UINT32_MAX ||
        (flags & MAP_FIXED_NOREPLACE))
        return error ? error : -EINVAL;
    /* Addresses are set aside like this for files that must be aligned, and by malloc. */
    bool is_for_malloc = a[1] == THREAD_HEAP_SIZE || a[1] == 2 * THREAD_HEAP_SIZE;
    bool is_reserve = a[2] == PROT_NONE && !(flags & (MAP_NORESERVE | MAP_STACK)) && !is_for_malloc;
    enum kw_area area = !is_anonymous || is_reserve || (flags & MAP_TYPE) != MAP_PRIVATE
                            ? KW_AREA_FILES
                        : flags & MAP_STACK ? KW_AREA_SPARE
                                            : KW_AREA_HEAP;
    return kw_monitor(runtime_map, .domain = crossing->domain->number, .address = (uintptr_t)a[0],
                      .size = (size_t)a[1], .first_page = (uint32_t)((uint64_t)a[5] / KW_PAGE),
                      .protection = (uint16_t)a[2], .area = area, .flags = flags,
                      .file = (int)a[4]);
}

static long change_pages(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    const struct kw_domain *domain = crossing->domain;
    const long *a = frame->arguments;
    struct kw_range pages = {(uintptr_t)a[0], kw_page_up((size_t)a[1])};
    enum kw_area area = kw_area_of(domain, pages);
    bool is_hint = a[2] <= MADV_WILLNEED || a[2] == MADV_HUGEPAGE || a[2] == MADV_NOHUGEPAGE;
    if (frame->number == SYS_madvise && (is_hint || a[2] == MADV_DONTDUMP))
        return 0;
    if (area >= KW_AREA_RING ||
        (frame->number == SYS_mprotect && (a[2] & ~(PROT_READ | PROT_WRITE))))
        return kw_fence_deny(crossing, frame);
    if (frame->number == SYS_munmap)
        return kw_monitor(runtime_unmap, .domain = domain->number, .address = pages.start,
                          .size = pages.size);
    if (frame->number == SYS_mprotect)
        return kw_runtime_protect(domain, pages, (int)a[2]);
    return area != KW_AREA_FILES && (a[2] == MADV_DONTNEED || a[2] == MADV_FREE)
               ? kw_syscall(SYS_madvise, a[0], a[1], a[2])
               : -EINVAL;
}

/* Signals are the program's. To the runtime, none is blocked and none is handled. */
static long tell_nothing(const struct kw_domain *domain, struct kw_range answer)
{
    if (answer.start && !kw_in_arena(domain, answer))
        return -EFAULT;
    if (answer.start)
        memset((void *)answer.start, 0, answer.size);
    return 0;
}

/* Libraries ignore SIGPIPE for a while. What the program has chosen for it holds even so. */
static bool changes_nothing(const struct kw_domain *domain, long signal, uintptr_t action)
{
    return signal == SET_IDS_SIGNAL ||
           (signal == SIGPIPE && kw_may_read(domain, (struct kw_range){action, sizeof(action)}) &&
            kw_peek(action, sizeof(action)) <= (uintptr_t)SIG_IGN);
}

static _Noreturn void end_process(struct kw_crossing *crossing,
                                  const struct kw_syscall_frame *frame)
{
    const struct kw_domain *domain = crossing->domain;
    int status = (int)frame->arguments[0];
    const struct kw_runtime *runtime = &kw_runtimes[domain->number];
    if (kw_contains(runtime->loader, frame->resume) && !runtime->can_fail)
        kw_refuse("the runtime of confined domain \"%s\" can't go on", domain->rule->name);
    if (!(domain->rule->confined_syscalls & KW_SYSCALLS_PROCESS) &&
        !kw_profile_lends(domain, KW_RULE_EXIT, 0)) {
        kw_note_finding(crossing, KW_FOUND_EXIT, 0, 0, "");
        struct kw_violation violation = {.cause = KW_CAUSE_CONFINED_CALL,
                                         .domain = domain,
                                         .code = frame->resume,
                                         .detail = kw_protected_library_name(domain)};
        kw_breach(&violation,
                  "was ended with status %lu in confined domain \"%s\" (%s; if it may, add "
                  "\"exit\" to the "
                  "profile's \"lends\"),",
                  (unsigned long)status, domain->rule->name, violation.detail);
    }
    if (frame->number == KW_SERVICE_EXIT && kw_generation)
        kw_libc.exit(status);
    for (;;)
        kw_syscall(SYS_exit_group, status);
}

static long resize_programs_block(const struct kw_crossing *crossing,
                                  const struct kw_syscall_frame *frame)
{
    const struct kw_domain *domain = crossing->domain;
    struct kw_violation violation = {.cause = KW_CAUSE_CONFINED_WRITE,
                                     .domain = domain,
                                     .address = (uintptr_t)frame->arguments[0],
                                     .code = frame->resume,
                                     .detail = kw_protected_library_name(domain)};
    kw_breach(&violation,
              "freed the program's block at 0x%lx, in %s of confined domain \"%s\" (%s),",
              violation.address, kw_function_of(crossing), domain->rule->name, violation.detail);
    if (frame->arguments[1])
        return (long)kw_libc.realloc((void *)violation.address, (size_t)frame->arguments[1]);
    kw_libc.free((void *)violation.address);
    return 0;
}

static long serve(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    const struct kw_domain *domain = crossing->domain;
    const long *a = frame->arguments;
    switch (frame->number) {
    case SYS_mmap:
        return map(crossing, frame);
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_madvise:
        return change_pages(crossing, frame);
    case SYS_brk:
        return kw_monitor(runtime_break, .domain = domain->number, .address = (uintptr_t)a[0]);
    case SYS_mremap:
        return -ENOMEM;
    case SYS_clone3:
    case SYS_rseq:
    case SYS_set_robust_list:
        return -ENOSYS; /* glibc does without. */
    case SYS_arch_prctl:
        return a[0] == ARCH_SET_FS ? kw_strand_move(crossing->strand, (uintptr_t)a[1]) : -EINVAL;
    case SYS_set_tid_address:
        return kw_strand_id(crossing->strand);
    case SYS_clone: {
        long result = kw_strand_clone(crossing->strand, frame);
        return result == -EPERM ? kw_fence_deny(crossing, frame) : result;
    }
    case SYS_rt_sigprocmask:
        return tell_nothing(domain, (struct kw_range){(uintptr_t)a[2], sizeof(uint64_t)});
    case SYS_rt_sigaction:
        return a[1] && !changes_nothing(domain, a[0], (uintptr_t)a[1])
                   ? kw_fence_deny(crossing, frame)
                   : tell_nothing(domain, (struct kw_range){(uintptr_t)a[2], 4 * sizeof(long)});
    case SYS_exit:
        kw_stop_for(domain, "ended one of the program's threads");
    case SYS_exit_group:
    case KW_SERVICE_EXIT:
        end_process(crossing, frame);
    case KW_SERVICE_STREAM:
        return kw_serve_stream(crossing, frame);
    case KW_SERVICE_RESIZE:
        return resize_programs_block(crossing, frame);
    default:
        return kw_fence_judge(crossing, frame);
    }
}

/* The kernel can't be made to step, so a call that writes a loan is made again from outside. */
static long retry(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    struct kw_range bytes = {0};
    if (kw_is_blind(crossing->domain))
        return kw_fence_bad_address(crossing, frame);
    if (frame->number == SYS_read || frame->number == SYS_pread64 ||
        (frame->number == SYS_recvfrom && !a[4]))
        bytes = (struct kw_range){(uintptr_t)a[1], (size_t)a[2]};
    else if (frame->number == SYS_getrandom || frame->number == SYS_getcwd)
        bytes = (struct kw_range){(uintptr_t)a[0], (size_t)a[1]};
    else if (frame->number == SYS_newfstatat)
        bytes = (struct kw_range){(uintptr_t)a[2], sizeof(struct stat)};
    else if (frame->number == SYS_fstat || frame->number == SYS_stat || frame->number == SYS_lstat)
        bytes = (struct kw_range){(uintptr_t)a[1], sizeof(struct stat)};
    if (bytes.size && !kw_is_there((struct kw_range){bytes.start, 1}))
        return -EFAULT;
    if (bytes.size && !kw_lent_for(crossing->domain, bytes))
        kw_stray_write(crossing, bytes, frame->resume);
    if (!bytes.size && kw_fence_bad_address(crossing, frame))
        return -EFAULT;
    return kw_syscall6(frame->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static long serve_or_pass(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    long result = serve(crossing, frame);
    if (result != KW_FENCE_PASSES || frame->number >= KW_SERVICE_REST)
        return result;
    result = kw_lowered_syscall(frame, crossing->domain->number);
    return result == -EFAULT ? retry(crossing, frame) : result;
}

bool kw_serve_runtime(struct kw_crossing *crossing, struct kw_syscall_frame *request)
{
    struct kw_syscall_frame frame = *request;
    KW_COPIED();
    if (frame.number == KW_SERVICE_REST)
        kw_strand_rest(crossing->strand, &frame);
    if (frame.number == KW_SERVICE_REST ||
        (frame.number == SYS_exit && crossing->strand->may_end && !crossing->function))
        return false;
    /* A system call leaves the vector registers alone, and the program's libc doesn't. */
    _Alignas(16) char vectors[512];
    __asm__ volatile("fxsave64 %0" : "=m"(vectors));
    request->number = serve_or_pass(crossing, &frame);
    if (crossing->strand->is_blind)
        kw_scrub_vectors();
    __asm__ volatile("fxrstor64 %0" : : "m"(vectors));
    return true;
}
