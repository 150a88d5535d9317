/* SPDX-License-Identifier: Apache-2.0 */
/* For the functions that a strict domain's code calls. */
#ifndef KEYWALL_MONITOR_INSIDE_STRICT_API_H
#define KEYWALL_MONITOR_INSIDE_STRICT_API_H

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/strict_state.h"

_Noreturn void kw_not_inside(void);

/* The caller's domain. Whoever only borrows its stack pointer faults at the first access. */
static inline const struct kw_domain *kw_self(void)
{
    uintptr_t sp = kw_stack_pointer();
    kw_each_domain (domain) {
        if (kw_contains(domain->stacks, sp) && kw_is_strict(domain))
            return domain;
    }
    kw_not_inside();
}

static inline struct kw_strict_slot *kw_own_slot(void)
{
    return &kw_slot_at(kw_self(), kw_stack_pointer())->strict;
}

#endif
