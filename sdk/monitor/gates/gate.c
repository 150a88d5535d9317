/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/gates/gate.h"

#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/stacks.h"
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

#define RET 0xc3

static uintptr_t find_return(struct kw_range code, uintptr_t from)
{
    while (kw_contains(code, from) && *(const uint8_t *)from != RET)
        from++;
    return kw_contains(code, from) ? from : 0;
}

uintptr_t kw_true_return(uintptr_t address)
{
    if (!kw_contains(kw_between((uintptr_t)__ehdr_start, (uintptr_t)__etext), address))
        return 0;
    const struct kw_domain *domain = kw_current_domain();
    if (domain)
        address = *(const uintptr_t *)kw_slot_at(domain, kw_stack_pointer())->caller_sp;
    /* ld.so takes code that it doesn't know for the program's, whose record is the first. */
    const struct kw_object *caller = kw_object_at(address);
    struct kw_range code = (caller ? caller : kw_objects)->image.code;
    uintptr_t near = find_return(code, address);
    return near ? near : find_return(code, code.start);
}
