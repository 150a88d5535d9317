/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/sdk/privileges.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/process/zone.h"
#include "sdk/monitor/report.h"

static void check_enforceable(const struct kw_grant_domain *rule)
{
    bool needs_hooks = rule->private_files.count || rule->denied_syscalls;
    const char *key = rule->private_files.count ? "private-files" : "allow-syscalls";
    if (needs_hooks && !kw_fixed.hooks)
        kw_refuse("domain \"%s\": %s needs the hooks; install the policy, and start the program "
                  "under keywalld",
                  rule->name, key);
    if (needs_hooks && !kw_fixed.pku && kw_granted(KW_GRANT_THREADS_SHARE_VIEW))
        kw_refuse("domain \"%s\": %s can't tell threads apart under threads-share-view", rule->name,
                  key);
}

static void make_witness_apart(const struct kw_domain *domain)
{
    struct kw_range page = kw_witness_apart(domain);
    long result = kw_fixed.pku ? kw_syscall(SYS_pkey_mprotect, page.start, page.size,
                                            PROT_READ | PROT_WRITE, domain->witness_pkey)
                               : kw_mprotect(page, PROT_READ | PROT_WRITE);
    if (!kw_failed(result))
        result = kw_seal(page);
    if (kw_failed(result))
        kw_refuse("domain \"%s\" can't map its witness: %s", domain->rule->name,
                  kw_error_text(result));
    /* A fork copies the page tables only of memory that has been written. */
    *(volatile char *)page.start = 1;
}

void kw_privileges_start_up(const struct kw_domain *domain)
{
    check_enforceable(domain->rule);
    if (!kw_fixed.hooks || !kw_has_privileges(domain->rule))
        return;
    if (kw_has_witness_apart(domain))
        make_witness_apart(domain);
    /* If this fails, swap can make the hooks deny the domain its own files for a moment. */
    kw_syscall(SYS_mlock, kw_domain_witness(domain), 1);
}
