/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/entry/signal_stacks.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/lookup/threads.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/zone.h"
#include "sdk/monitor/outside/actions.h"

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
    long result = kw_map_pages(stack, kw_signal_stack_key(private));
    if (!kw_failed(result))
        result = kw_syscall(SYS_sigaltstack, &altstack);
    if (kw_failed(result))
        kw_refuse("can't set up a signal stack: %s", kw_error_text(result));
    for (size_t i = 0; i < KW_COUNT(signals); i++)
        kw_syscall(SYS_rt_sigaction, signals[i], &probes[i], &saved[i], sizeof(mask));
    kw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &only, &mask, sizeof(mask));
    kw_close_rights();
    uintptr_t frame = kw_probe_signal(kw_syscall(SYS_getpid), kw_syscall(SYS_gettid), SIGURG);
    for (size_t i = 0; i < KW_COUNT(signals); i++)
        kw_syscall(SYS_rt_sigaction, signals[i], &saved[i], 0, sizeof(mask));
    kw_restore_signals(mask);
    kw_unmap(stack);
    kw_fixed.frame_offset = frame - stack.start;
    return kw_contains(stack, frame);
}

void kw_signal_stacks_start_up(void)
{
    size_t size = (kw_allows_threads() ? KW_MAX_THREADS : 1) * KW_THREAD_SIZE;
    uintptr_t start = kw_zone_claim(2 * size);
    kw_fixed.signal_stacks = (struct kw_range){start, size};
    kw_fixed.threads = (struct kw_range){start + size, size};
    if (!kw_fixed.back_end.guarded)
        return;
    kw_fixed.private_frames = probe_frames(true);
    if (!kw_fixed.private_frames && !probe_frames(false))
        kw_refuse("the kernel delivers no signal to the monitor's stack");
    kw_close_rights();
}
