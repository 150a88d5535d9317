/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/signals/stacks.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/process/cpu.h"
#include "sdk/monitor/process/zone.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/signals/actions.h"

#define MAX_THREADS 4096UL
/*
 * On pku the kernel is told of only this much of a signal stack. That is too little for AMX, which
 * it then refuses to the process, so every frame has the same size and lies at the same place.
 */
#define FRAME_ROOM 8192

_Static_assert(offsetof(struct kw_cradle, birth) == KW_CRADLE_BIRTH, "KW_CRADLE_BIRTH");

extern char kw_probe_delivered[], kw_probe_refused[];
uintptr_t kw_probe_signal(long pid, long tid, long signal);

struct parked {
    struct kw_context context;
    _Alignas(64) uint8_t fp[];
};

static size_t parked_size;
static bool private_frames;

/* Auto-disarming makes the kernel start at the top even if rsp points into the stack. */
stack_t kw_signal_stack_of(const struct kw_thread *thread)
{
    uintptr_t start = kw_fixed.signal_stacks.start + ((uintptr_t)thread - kw_fixed.threads.start);
    size_t size = kw_fixed.pku ? FRAME_ROOM : KW_THREAD_SIZE;
    return (stack_t){
        .ss_sp = (void *)(start + KW_THREAD_SIZE - size),
        .ss_flags = kw_fixed.pku ? (int)KW_SS_AUTODISARM : 0,
        .ss_size = size,
    };
}

bool kw_frames_are_private(void)
{
    return private_frames;
}

static int key_for(bool private)
{
    return private ? kw_fixed.domains[KW_MONITOR].pkey : kw_fixed.common_pkey;
}

static long make_usable(struct kw_range range, bool private)
{
    return kw_fixed.pku ? kw_zone_commit(range, key_for(private))
                        : kw_mprotect(range, PROT_READ | PROT_WRITE);
}

/*
 * Delivers a signal to the first signal stack, and notes where its frame lay. A private stack works
 * from Linux 6.12; an older kernel raises SIGSEGV instead. Leaves the monitor's keys closed.
 */
static bool probe_frames(bool private)
{
    static const int signals[] = {SIGURG, SIGSEGV};
    struct kw_action probes[] = {
        {(uintptr_t)kw_probe_delivered, SA_ONSTACK | KW_SA_RESTORER, 0, ~0UL},
        {(uintptr_t)kw_probe_refused, KW_SA_RESTORER, 0, ~0UL},
    };
    struct kw_action saved[KW_COUNT(signals)];
    struct kw_range stack = {kw_fixed.signal_stacks.start, KW_THREAD_SIZE};
    uint64_t only = ~(KW_SIGNAL_BIT(SIGURG) | KW_SIGNAL_BIT(SIGSEGV));
    uint64_t mask = 0;
    stack_t altstack = kw_signal_stack_of(kw_thread_number(0));
    long result = kw_syscall(SYS_pkey_mprotect, stack.start, stack.size, PROT_READ | PROT_WRITE,
                             key_for(private));
    if (kw_failed(result) || kw_failed(kw_syscall(SYS_sigaltstack, &altstack)))
        return false;
    for (size_t i = 0; i < KW_COUNT(signals); i++)
        kw_syscall(SYS_rt_sigaction, signals[i], &probes[i], &saved[i], sizeof(mask));
    kw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &only, &mask, sizeof(mask));
    kw_close_rights();
    uintptr_t frame = kw_probe_signal(kw_syscall(SYS_getpid), kw_syscall(SYS_gettid), SIGURG);
    for (size_t i = 0; i < KW_COUNT(signals); i++)
        kw_syscall(SYS_rt_sigaction, signals[i], &saved[i], 0, sizeof(mask));
    kw_restore_signals(mask);
    kw_fixed.frame_offset = frame - stack.start;
    return kw_contains(stack, frame);
}

void kw_signal_stacks_start_up(void)
{
    bool threads = kw_fixed.pku || kw_granted(KW_GRANT_THREADS_SHARE_VIEW);
    size_t limit = kw_min(threads ? MAX_THREADS : 1, kw_address_budget() / 4 / KW_THREAD_SIZE);
    size_t size = kw_max(limit, 1) * KW_THREAD_SIZE;
    long start = kw_zone_take(2 * size);
    if (kw_failed(start))
        kw_refuse("can't reserve signal stacks: %s", kw_error_text(start));
    kw_syscall(SYS_madvise, start, 2 * size, MADV_DONTDUMP);
    kw_fixed.signal_stacks = (struct kw_range){(uintptr_t)start, size};
    kw_fixed.threads = (struct kw_range){(uintptr_t)start + size, size};
    parked_size = (sizeof(struct parked) + kw_cpu.fp_size + 63) & -64UL;
    private_frames = kw_fixed.pku && probe_frames(true);
    if (kw_fixed.pku && !private_frames && !probe_frames(false))
        kw_refuse("the kernel delivers no signal to the monitor's stack");
}

size_t kw_thread_limit(void)
{
    return kw_fixed.threads.size / KW_THREAD_SIZE;
}

struct kw_thread *kw_thread_number(size_t number)
{
    return (struct kw_thread *)(kw_fixed.threads.start + number * KW_THREAD_SIZE);
}

struct kw_thread *kw_thread_at(uintptr_t address)
{
    if (!kw_contains(kw_fixed.signal_stacks, address))
        return NULL;
    return kw_thread_number((address - kw_fixed.signal_stacks.start) / KW_THREAD_SIZE);
}

long kw_thread_make(size_t number)
{
    struct kw_range record = {(uintptr_t)kw_thread_number(number), KW_THREAD_SIZE};
    struct kw_range stack = {kw_fixed.signal_stacks.start + number * KW_THREAD_SIZE, record.size};
    long result = make_usable(record, true);
    return kw_failed(result) ? result : make_usable(stack, private_frames);
}

static struct parked *place(struct kw_thread *thread, size_t index)
{
    return (struct parked *)(thread->space + index * parked_size);
}

void kw_park(struct kw_thread *thread, const struct kw_frame *frame, uintptr_t handler_frame,
             uint32_t view)
{
    size_t places = kw_min(KW_MAX_PARKED, (KW_THREAD_SIZE - sizeof(*thread)) / parked_size);
    size_t chosen = 0;
    for (size_t i = 1; i < places; i++) {
        if (thread->parked[i].age < thread->parked[chosen].age)
            chosen = i;
    }
    thread->parked[chosen].handler_frame = handler_frame;
    thread->parked[chosen].age = ++thread->parkings;
    thread->parked[chosen].view = view;
    place(thread, chosen)->context = frame->context;
    memcpy(place(thread, chosen)->fp, frame->context.fp,
           kw_min(kw_fp_size(frame->context.fp), kw_cpu.fp_size));
}

bool kw_unpark(struct kw_thread *thread, uintptr_t handler_frame, struct kw_frame *frame,
               uint32_t *view)
{
    for (size_t i = 0; i < KW_MAX_PARKED; i++) {
        if (!thread->parked[i].age || thread->parked[i].handler_frame != handler_frame)
            continue;
        thread->parked[i].age = 0;
        if (frame) {
            const struct parked *parked = place(thread, i);
            memcpy(frame->context.registers, parked->context.registers,
                   sizeof(parked->context.registers));
            kw_fp_load(frame->context.fp, (const struct kw_fp_state *)parked->fp);
            *view = thread->parked[i].view;
        }
        return true;
    }
    return false;
}
