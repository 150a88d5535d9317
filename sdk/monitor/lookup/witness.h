/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The hooks tell inside from outside by a witness: a page that the kernel can read with the
 * caller's rights only inside. They can't wait for a page to come in, so a witness is the kernel's
 * page of zeros, mapped read-only. No fork copies that, and nothing swaps, merges or moves it.
 *
 * A read-only domain's key hides nothing, so on pku its witness has a second key.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_WITNESS_H
#define KEYWALL_MONITOR_LOOKUP_WITNESS_H

#include "sdk/monitor/base/domain.h"

static inline bool kw_has_privileges(const struct kw_grant_domain *rule)
{
    return rule->denied_syscalls || rule->private_files.count || rule->shared_file.count ||
           rule->tls_keys.count;
}

/* Whether the hooks will ever ask for it. */
static inline bool kw_has_witness(const struct kw_domain *domain)
{
    return kw_fixed.hooks && (!domain->rule || kw_has_privileges(domain->rule));
}

/* A domain's is at the foot of its lowest stack guard, and the monitor's below its own. */
static inline uintptr_t kw_domain_witness(const struct kw_domain *domain)
{
    if (!kw_has_witness(domain))
        return domain->control ? (uintptr_t)domain->control : (uintptr_t)domain->slots;
    return domain->rule ? domain->stacks.start : domain->stacks.start - 2 * KW_PAGE;
}

#endif
