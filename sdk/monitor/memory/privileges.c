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
    if (needs_hooks && !kw_fixed.back_end.thread_rights && kw_allows_threads())
        kw_refuse("domain \"%s\": %s can't tell threads apart under threads-share-view", rule->name,
                  key);
}

long kw_privileges_start_up(const struct kw_domain *domain)
{
    if (!kw_fixed.hooks || !kw_has_privileges(domain->rule))
        return 0;
    if (kw_has_witness_apart(domain)) {
        struct kw_range page = kw_witness_apart(domain);
        long result = kw_key_pages(page, PROT_READ | PROT_WRITE, domain->witness_pkey);
        if (!kw_failed(result))
            result = kw_seal(page);
        if (kw_failed(result))
            return result;
        /* A fork copies the page tables only of memory that has been written. */
        *(volatile char *)page.start = 1;
    }
    /* If this fails, swap can make the hooks deny the domain its own files for a moment. */
    kw_syscall(SYS_mlock, kw_domain_witness(domain), 1);
    return 0;
}
