/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The hooks tell inside from outside by the witness. A read-only domain has no page that could
 * show that, so if it has private-files or allow-syscalls it gets one apart: at the foot of its
 * lowest stack guard, and on pku under a second key.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_WITNESS_H
#define KEYWALL_MONITOR_LOOKUP_WITNESS_H

#include "sdk/monitor/base/state.h"

static inline bool kw_has_privileges(const struct kw_grant_domain *rule)
{
    return rule->denied_syscalls || rule->private_files.count || rule->shared_file.count;
}

static inline bool kw_has_witness_apart(const struct kw_domain *domain)
{
    return kw_fixed.hooks && domain->rule && domain->rule->outside == KW_OUTSIDE_READ_ONLY &&
           kw_has_privileges(domain->rule);
}

static inline struct kw_range kw_witness_apart(const struct kw_domain *domain)
{
    return (struct kw_range){domain->stacks.start, KW_PAGE};
}

uintptr_t kw_domain_witness(const struct kw_domain *domain);
/* The hooks can read only a resident page: call this before a system call that they vet. */
void kw_touch_witness(void);

#endif
