/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/crossings.h"

#include "sdk/monitor/inside/chores.h"
#include "sdk/monitor/outside/chores.h"
#include "sdk/monitor/outside/confined/calls.h"

void kw_loans_settle(struct kw_crossing *crossing)
{
    while (crossing->loan_count) {
        struct kw_range loan = crossing->loans[--crossing->loan_count];
        kw_chore(crossing->domain, KW_CHORE_TAKE_BACK, loan.start, loan.size);
    }
}

void kw_crossings_abandon(uintptr_t sp)
{
    for (struct kw_crossing *crossing;
         (crossing = kw_local.crossing) && (uintptr_t)crossing < sp;) {
        kw_loans_settle(crossing);
        kw_crossing_end(crossing);
        if (crossing->domain->rule->kind == KW_KIND_CONFINE)
            kw_confined_abandon(crossing);
        else
            kw_chore(crossing->domain, KW_CHORE_ABANDON, crossing->slot, 0);
    }
}
