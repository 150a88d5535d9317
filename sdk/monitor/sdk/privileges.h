/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The monitor's part in private-files and allow-syscalls, for a domain of any kind. The hooks tell
 * inside from outside by the witness. A read-only domain has no page that could show that, so it
 * gets one apart: at the foot of its lowest stack guard, and on pku under a second key.
 */
#ifndef KEYWALL_MONITOR_SDK_PRIVILEGES_H
#define KEYWALL_MONITOR_SDK_PRIVILEGES_H

#include "sdk/monitor/state.h"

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

/* Once the domain's arena is there. Refuses to run the program if the rule can't be enforced. */
void kw_privileges_start_up(const struct kw_domain *domain);

#endif
