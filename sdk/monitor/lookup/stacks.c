/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/stacks.h"

#include "sdk/monitor/base/domain.h"

const struct kw_domain *kw_stack_owner(uintptr_t address)
{
    kw_each_domain (domain) {
        if (kw_contains(domain->stacks, address))
            return domain;
    }
    const struct kw_domain *monitor = &kw_fixed.domains[KW_MONITOR];
    return kw_contains(monitor->stacks, address) ? monitor : NULL;
}

const struct kw_domain *kw_current_domain(void)
{
    const struct kw_domain *domain = kw_stack_owner(kw_stack_pointer());
    return domain && domain->number != KW_MONITOR && !kw_is_confined(domain) ? domain : NULL;
}
