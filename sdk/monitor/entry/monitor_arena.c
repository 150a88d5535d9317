/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/entry/monitor_arena.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/lookup/witness.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/zone.h"

#define MONITOR_STACK_SHIFT 18

/* The witness, a guard page, one stack, and a last page with the slot and the entry table. */
void kw_domain_create_monitor(struct kw_domain *monitor)
{
    size_t stack = 1UL << MONITOR_STACK_SHIFT;
    monitor->arena =
        (struct kw_range){kw_zone_claim(3 * KW_PAGE + stack) + 2 * KW_PAGE, stack + KW_PAGE};
    monitor->stacks = (struct kw_range){monitor->arena.start, stack};
    long result = kw_commit_pages(monitor->arena, monitor->pkey);
    if (!kw_failed(result) && kw_has_witness(monitor))
        result = kw_commit_witness(kw_domain_witness(monitor), monitor->pkey);
    if (kw_failed(result))
        kw_refuse("the monitor can't map its stack: %s", kw_error_text(result));
    monitor->stack_shift = MONITOR_STACK_SHIFT;
    monitor->slots = (struct kw_slot *)kw_end(monitor->stacks);
    struct kw_monitor_table *table = (struct kw_monitor_table *)(monitor->slots + 1);
    monitor->entries = &table->dispatch;
    table->dispatch = (uintptr_t)kw_dispatch;
    if (kw_fixed.back_end.guarded && kw_syscall(SYS_getrandom, &table->secret,
                                                sizeof(table->secret), 0) != sizeof(table->secret))
        kw_refuse("the monitor can't get random bytes from getrandom");
    monitor->slots->top = kw_end(monitor->stacks) - KW_NARROW_ARGUMENTS;
    *(struct kw_slot **)monitor->slots->top = monitor->slots;
    monitor->slots->state = monitor->slots->idle = 1 << KW_BIT_FREE;
}
