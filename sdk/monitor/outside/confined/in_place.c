/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/in_place.h"

#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/report/report.h"

static struct kw_lent *lend(const struct kw_domain *domain, struct kw_range bytes, uintptr_t owner,
                            bool is_kept, bool is_read)
{
    size_t size = kw_min(bytes.size, (uintptr_t)INT64_MAX - bytes.start);
    kw_each_lent (loan) {
        if (loan->size == size && loan->start == bytes.start && loan->owner == owner &&
            loan->domain == domain && loan->is_read == is_read)
            return loan;
    }
    for (size_t i = 0; i < KW_MAX_LENT; i++) {
        struct kw_lent *loan = &kw_lent[i];
        if (loan->domain || !__sync_bool_compare_and_swap(&loan->domain, NULL, domain))
            continue;
        for (size_t count; (count = KW_ONCE(kw_lent_count)) <= i;)
            __sync_bool_compare_and_swap(&kw_lent_count, count, i + 1);
        loan->start = bytes.start;
        loan->owner = owner;
        loan->is_kept = is_kept;
        loan->is_read = is_read;
        loan->steps = 0;
        __atomic_store_n(&loan->size, size, __ATOMIC_RELEASE);
        return loan;
    }
    kw_gate_fault(domain, "has over 32,768 buffers lent in place; end those that are kept");
}

static void end(struct kw_lent *loan)
{
    __atomic_store_n(&loan->size, 0, __ATOMIC_SEQ_CST);
    if (loan->keyed.size)
        kw_monitor(unkey_loan, .address = loan->keyed.start, .size = loan->keyed.size);
    loan->keyed.size = loan->owner = 0;
    __atomic_store_n(&loan->domain, NULL, __ATOMIC_RELEASE);
}

struct kw_lent *kw_lend_in_place(struct kw_crossing *crossing, struct kw_range bytes)
{
    crossing->has_lent = true;
    return lend(crossing->domain, bytes, (uintptr_t)crossing, false, false);
}

size_t kw_end_loans_of(const struct kw_crossing *crossing, uintptr_t *busiest)
{
    size_t most = 0;
    kw_each_lent (loan) {
        if (loan->owner != (uintptr_t)crossing || loan->is_kept)
            continue;
        if (loan->steps > most) {
            most = loan->steps;
            *busiest = loan->start;
        }
        end(loan);
    }
    return most;
}

void kw_lend_kept(const struct kw_domain *domain, struct kw_range bytes, uintptr_t owner,
                  bool is_read)
{
    lend(domain, bytes, owner, true, is_read);
}

void kw_pass_kept(const struct kw_domain *domain, uintptr_t owner, uintptr_t heir)
{
    kw_each_lent (loan) {
        if (!owner || loan->owner != owner || !loan->is_kept || loan->domain != domain)
            continue;
        if (heir)
            loan->owner = heir;
        else
            end(loan);
    }
}
