/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/chores.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/mirror.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/memory/heap.h"
#include "sdk/monitor/report/report.h"

static void abandon(const struct kw_domain *domain, size_t number)
{
    struct kw_slot *slot = &domain->slots[number % domain->control->slots_made];
    __sync_bool_compare_and_swap(&slot->state, kw_fixed.back_end.called_out, slot->idle);
}

uintptr_t kw_do_chore(enum kw_chore chore, uintptr_t a, uintptr_t b)
{
    const struct kw_domain *domain = kw_current_domain();
    bool own = kw_contains(domain->heap, a);
    if (chore == KW_CHORE_ABANDON)
        abandon(domain, a);
    else if (chore == KW_CHORE_TAKE_BACK)
        kw_take_back(domain, (struct kw_range){a, b});
    else if (chore == KW_CHORE_FREE && own)
        kw_heap_free(domain, (void *)a);
    else if (chore == KW_CHORE_RESIZE && own)
        return (uintptr_t)kw_heap_resize(domain, (void *)a, b);
    else
        kw_gate_fault(domain, "misused a gate");
    return 0;
}
