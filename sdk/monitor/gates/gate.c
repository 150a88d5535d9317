/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/gates/gate.h"

#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/tally.h"

uintptr_t kw_gate_update_hint(uint32_t selector, int32_t found)
{
    const struct kw_domain *domain = &kw_fixed.domains[selector >> KW_SELECTOR_SHIFT];
    long offset = found >= 0 ? found : kw_monitor(add_slot, .domain = domain->number);
    if (offset < 0)
        kw_gate_fault(domain, "ran out of stacks");
    kw_local.hints[domain->number] = (uint64_t)offset << 32;
    kw_tally_discount(domain);
    return domain->gate;
}
