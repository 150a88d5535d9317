/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/privileges.h"

#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/lookup/witness.h"
#include "sdk/monitor/memory/pages.h"

void kw_privileges_check(const struct kw_grant_domain *rule)
{
    bool needs_hooks = rule->private_files.count || rule->denied_syscalls;
    const char *key = rule->private_files.count ? "private-files" : "allow-syscalls";
    if (needs_hooks && !kw_fixed.hooks)
        kw_refuse("domain \"%s\": %s needs the hooks; install the policy, and start the program "
                  "under keywalld",
                  rule->name, key);
    if (needs_hooks && !kw_fixed.back_end.thread_rights && kw_allows_threads() &&
        (!kw_fixed.helper || kw_asked(KW_GRANT_THREADS_SHARE_VIEW)))
        kw_refuse("domain \"%s\": %s can't tell threads apart under threads-share-view", rule->name,
                  key);
}

long kw_privileges_start_up(const struct kw_domain *domain)
{
    if (!kw_has_witness(domain))
        return 0;
    return kw_commit_witness(kw_domain_witness(domain),
                             domain->witness_pkey ? domain->witness_pkey : domain->pkey);
}
