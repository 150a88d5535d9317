/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/witness.h"

#include "sdk/monitor/base/domain.h"

/* Written at start, so it is resident, and read by every call. */
uintptr_t kw_domain_witness(const struct kw_domain *domain)
{
    if (kw_has_witness_apart(domain))
        return kw_witness_apart(domain).start;
    return domain->control ? (uintptr_t)domain->control : (uintptr_t)domain->slots;
}

void kw_touch_witness(void)
{
    (void)*(volatile const char *)kw_domain_witness(&kw_fixed.domains[KW_MONITOR]);
}
