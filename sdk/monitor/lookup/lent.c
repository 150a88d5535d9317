/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/lent.h"

KW_PLAIN struct kw_lent kw_lent[KW_MAX_LENT];
KW_PLAIN size_t kw_lent_count;

static struct kw_lent *loan_at(const struct kw_domain *domain, uintptr_t address, uintptr_t *end)
{
    struct kw_lent *best = NULL;
    *end = address;
    kw_each_lent (loan) {
        size_t size = __atomic_load_n(&loan->size, __ATOMIC_ACQUIRE);
        struct kw_range bytes = {KW_ONCE(loan->start), size};
        if (kw_contains(bytes, address) && kw_end(bytes) > *end && !loan->is_read &&
            KW_ONCE(loan->domain) == domain && KW_ONCE(loan->size) == size) {
            best = loan;
            *end = kw_end(bytes);
        }
    }
    return best;
}

struct kw_lent *kw_lent_for(const struct kw_domain *domain, struct kw_range bytes)
{
    uintptr_t end;
    struct kw_lent *first = loan_at(domain, bytes.start, &end);
    while (first && end - bytes.start < bytes.size) {
        if (!loan_at(domain, end, &end))
            return NULL;
    }
    return first;
}

bool kw_is_partly_lent(const struct kw_domain *domain, struct kw_range bytes)
{
    kw_each_lent (loan) {
        if (loan->size && loan->domain == domain &&
            kw_overlaps((struct kw_range){loan->start, loan->size}, bytes))
            return true;
    }
    return false;
}
