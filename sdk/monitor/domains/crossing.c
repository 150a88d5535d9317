/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/crossing.h"

#include "sdk/monitor/domains/chores.h"
#include "sdk/monitor/domains/confine.h"
#include "sdk/monitor/domains/mirror.h"
#include "sdk/monitor/domains/notes.h"
#include "sdk/monitor/report.h"

void kw_crossing_begin(struct kw_crossing *crossing, const struct kw_domain *domain, size_t slot)
{
    crossing->outer = kw_local.crossing;
    crossing->domain = domain;
    crossing->slot = slot;
    crossing->confined_sp = kw_local.confined_sp;
    crossing->loan_count = 0;
    crossing->blocks = NULL;
    __atomic_store_n(&kw_local.crossing, crossing, __ATOMIC_RELEASE);
}

void kw_crossing_end(const struct kw_crossing *crossing)
{
    kw_local.confined_sp = crossing->confined_sp;
    __atomic_store_n(&kw_local.crossing, crossing->outer, __ATOMIC_RELEASE);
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
            kw_chore(crossing->domain, KW_CHORE_ABANDON, crossing->slot, 0, 0);
    }
}

/* A measure of 0 asks again for what was lent before, as in sqlite3_aggregate_context(c, 0). */
static size_t loan_size(const struct kw_domain *domain, uintptr_t pointer, size_t measured)
{
    uintptr_t *known = kw_note(domain, KW_NOTE_LOAN, pointer, 0);
    if (measured)
        *known = measured;
    if (!*known)
        kw_gate_fault(domain, "asked for a buffer to write, of no known size,");
    return *known;
}

static __attribute__((noinline)) uintptr_t
lend(const struct kw_domain *domain, const struct kw_rule *rule, uintptr_t pointer, size_t size)
{
    uintptr_t copy = kw_mirror_of(domain, (struct kw_range){pointer, size});
    if (!copy || (!size && rule->measure == KW_MEASURE_NONE))
        return kw_publish(domain, rule, pointer, size);

    struct kw_crossing *crossing = kw_local.crossing;
    while (crossing && crossing->domain != domain)
        crossing = crossing->outer;
    if (!crossing)
        kw_gate_fault(domain, "asked for a buffer to write, outside any callback,");
    for (size_t i = 0; i < crossing->loan_count; i++) {
        if (crossing->loans[i].start == pointer)
            return copy;
    }
    if (crossing->loan_count >= KW_MAX_LOANS)
        kw_gate_fault(domain, "asked for over 8 buffers to write in one callback");
    size = loan_size(domain, pointer, size);
    crossing->loans[crossing->loan_count++] = (struct kw_range){pointer, size};
    return kw_publish(domain, rule, pointer, size);
}

uintptr_t kw_publish_result(const struct kw_domain *domain, const struct kw_rule *rule,
                            uintptr_t pointer, size_t size)
{
    return (rule->kind == KW_RULE_OUT ? lend : kw_publish)(domain, rule, pointer, size);
}

void kw_loans_settle(struct kw_crossing *crossing)
{
    while (crossing->loan_count) {
        struct kw_range loan = crossing->loans[--crossing->loan_count];
        kw_chore(crossing->domain, KW_CHORE_TAKE_BACK, loan.start, loan.size, 0);
    }
}
