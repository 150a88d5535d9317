/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/confined.h"

#include "sdk/monitor/core/signals/step.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

#define FS_PREFIX 0x64
#define MOV_REGISTER 0x89
#define MOV_IMMEDIATE 0xc7

static bool is_four_byte_store(const uint8_t *code)
{
    /* The monitor's own malloc sets errno too. */
    struct kw_range monitor = kw_between((uintptr_t)__ehdr_start, (uintptr_t)__etext);
    if (!kw_object_at((uintptr_t)code) && !kw_contains(monitor, (uintptr_t)code))
        return false;
    code += *code == FS_PREFIX;
    code += (*code & 0xf8) == 0x40; /* REX, without W. */
    return *code == MOV_REGISTER || *code == MOV_IMMEDIATE;
}

bool kw_handle_confined_write(struct kw_frame *frame, struct kw_local *local)
{
    if (!kw_fixed.common_pkey || frame->info.si_code != SEGV_PKUERR || frame->info.si_pkey)
        return false;
    /* In a step, the rights are already wider than the domain's. */
    uint32_t opened = local->step.code ? local->step.opened : 0;
    const struct kw_domain *domain = kw_confined_with(kw_fp_rights(frame->context.fp) | opened);
    if (!domain)
        return false;
    struct kw_violation violation = {
        .cause = KW_CAUSE_CONFINED_WRITE,
        .domain = domain,
        .address = (uintptr_t)frame->info.si_addr,
        .code = kw_register(frame, REG_RIP),
        .detail = kw_protected_library_name(domain),
    };
    /* errno is the one word of the program's that the library may set. */
    if (violation.address != local->errno_address ||
        !is_four_byte_store((const uint8_t *)violation.code))
        kw_violate(&violation, "wrote 0x%lx, outside confined domain \"%s\" (%s),",
                   violation.address, domain->rule->name, violation.detail);
    kw_step(frame, local, NULL);
    return true;
}
