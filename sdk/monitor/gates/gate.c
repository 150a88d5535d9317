/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/gates/gate.h"

#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/tally.h"
#include "sdk/monitor/operations.h"
#include "sdk/monitor/report.h"

uintptr_t kw_gate_update_hint(uint32_t selector, int32_t found)
{
    const struct kw_domain *domain = &kw_fixed.domains[selector >> KW_SELECTOR_SHIFT];
    long offset = found >= 0 ? found : kw_monitor(KW_ADD_SLOT, domain->number);
    if (offset < 0)
        kw_gate_fault(domain, "ran out of stacks");
    kw_local.hints[domain->number] = (uint64_t)offset << 32;
    kw_tally_discount(domain);
    return domain->gate;
}

const struct kw_domain *kw_current_domain(void)
{
    const struct kw_domain *domain = kw_stack_owner(kw_stack_pointer());
    return domain && domain->number != KW_MONITOR ? domain : NULL;
}
