/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/parking.h"

#include "sdk/monitor/base/cpu.h"
#include "sdk/monitor/base/string.h"

struct parked {
    struct kw_context context;
    _Alignas(64) uint8_t fp[];
};

static size_t parked_size(void)
{
    return (sizeof(struct parked) + kw_cpu.fp_size + 63) & -64UL;
}

static struct parked *place(struct kw_thread *thread, size_t index)
{
    return (struct parked *)(thread->space + index * parked_size());
}

void kw_park(struct kw_thread *thread, const struct kw_frame *frame, uintptr_t handler_frame,
             struct kw_suspended suspended)
{
    size_t places = kw_min(KW_MAX_PARKED, (KW_THREAD_SIZE - sizeof(*thread)) / parked_size());
    size_t chosen = 0;
    for (size_t i = 1; i < places; i++) {
        if (thread->parked[i].age < thread->parked[chosen].age)
            chosen = i;
    }
    thread->parked[chosen].handler_frame = handler_frame;
    thread->parked[chosen].age = ++thread->parkings;
    thread->parked[chosen].suspended = suspended;
    place(thread, chosen)->context = frame->context;
    memcpy(place(thread, chosen)->fp, frame->context.fp,
           kw_min(kw_fp_size(frame->context.fp), kw_cpu.fp_size));
}

bool kw_unpark(struct kw_thread *thread, uintptr_t handler_frame, struct kw_frame *frame,
               struct kw_suspended *suspended)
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
            *suspended = thread->parked[i].suspended;
        }
        return true;
    }
    return false;
}
