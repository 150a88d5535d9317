/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/threads.h"

#include "sdk/monitor/base/frame.h"

/*
 * On pku the kernel is told of only this much of a signal stack. That is too little for AMX, which
 * it then refuses to the process, so every frame has the same size and lies at the same place.
 */
#define FRAME_ROOM 8192

size_t kw_threads_made;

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

/* Auto-disarming makes the kernel start at the top even if rsp points into the stack. */
stack_t kw_signal_stack_of(const struct kw_thread *thread)
{
    uintptr_t start = kw_fixed.signal_stacks.start + ((uintptr_t)thread - kw_fixed.threads.start);
    size_t size = kw_fixed.back_end.guarded ? FRAME_ROOM : KW_THREAD_SIZE;
    return (stack_t){
        .ss_sp = (void *)(start + KW_THREAD_SIZE - size),
        .ss_flags = kw_fixed.back_end.guarded ? (int)KW_SS_AUTODISARM : 0,
        .ss_size = size,
    };
}
