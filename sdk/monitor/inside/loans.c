/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/loans.h"

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/inside/mirror.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/report/report.h"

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
