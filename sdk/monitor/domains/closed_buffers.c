/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/closed_buffers.h"

#include "sdk/monitor/domains/protect.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/report.h"

bool kw_has_closed_library(void)
{
    kw_each_domain (domain) {
        if (domain->rule->kind == KW_KIND_PROTECT && domain->rule->outside == KW_OUTSIDE_NO_ACCESS)
            return true;
    }
    return false;
}

void kw_report_closed_buffer(struct kw_range buffer, uintptr_t code)
{
    struct kw_violation violation = {.cause = KW_CAUSE_READ, .address = buffer.start, .code = code};
    violation.domain = kw_protected_data_owner(buffer.start, &violation.detail);
    kw_each_domain (domain) {
        if (kw_contains(domain->arena, buffer.start) && kw_holds_libraries(domain)) {
            violation.domain = domain;
            violation.detail = kw_protected_library_name(domain);
        }
    }
    if (!buffer.size || !violation.domain || violation.domain == kw_current_domain() ||
        kw_readable(buffer.start))
        return;
    kw_forbid(&violation, EFAULT, "asked the kernel to read 0x%lx in domain \"%s\" (%s)",
              buffer.start, violation.domain->rule->name, violation.detail);
}
