/* SPDX-License-Identifier: Apache-2.0 */
/* What libkeywall calls. It runs with its caller's rights, and so is trusted with nothing. */
#include "sdk/abi/link.h"
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/declared.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/lookup/strict.h"
#include "sdk/monitor/lookup/stubs.h"

/* Makes honest callers take turns at holding and releasing: the id of the process that is at it. */
static KW_PLAIN long turns[KW_MAX_DOMAINS];

static const struct kw_domain *named(const char *name)
{
    kw_each_domain (domain) {
        if (name ? kw_is_strict(domain) && kw_same(domain->rule->name, name)
                 : domain->rule->kind == KW_KIND_TLS_KEYS)
            return domain;
    }
    return NULL;
}

static int problem_with(const struct kw_domain *domain)
{
    if (!domain)
        return KW_ERROR_UNKNOWN_DOMAIN;
    return kw_is_keyless(domain) ? KW_ERROR_NO_KEY : KW_OK;
}

int kw_link_find(const char *name, struct kw_link_domain *found)
{
    const struct kw_domain *domain = named(name);
    *found = (struct kw_link_domain){.grant = kw_fixed.grant};
    if (domain)
        *found = (struct kw_link_domain){kw_fixed.grant, domain->rule, domain->pkey};
    return problem_with(domain);
}

static int change(const char *name, size_t entry)
{
    const struct kw_domain *domain = named(name);
    int result = problem_with(domain);
    if (result)
        return result;
    if (kw_current_domain() == domain)
        return KW_ERROR_BUSY;
    /* Unlike a lock, this can't be left taken by a thread that a fork didn't copy. */
    long process = kw_syscall(SYS_getpid);
    while (__atomic_exchange_n(&turns[domain->number], process, __ATOMIC_ACQUIRE) == process)
        kw_syscall(SYS_sched_yield);
    result = (int)((long (*)(void))kw_stub(domain, entry))();
    __atomic_store_n(&turns[domain->number], 0, __ATOMIC_RELEASE);
    return result;
}

int kw_link_hold(const char *name)
{
    return change(name, KW_ENTRY_HOLD);
}

int kw_link_release(const char *name)
{
    return change(name, KW_ENTRY_RELEASE);
}

kw_function kw_domain_entry(const char *domain, const char *name)
{
    const struct kw_domain *found = named(domain);
    for (struct kw_entry_cursor entry = {0}; found && name && kw_next_entry(found, &entry);) {
        if (kw_same(entry.name, name))
            return (kw_function)kw_stub(found, KW_FIRST_ENTRY + entry.count - 1);
    }
    return NULL;
}

const void *kw_domain_state(const char *domain)
{
    const struct kw_domain *found = named(domain);
    if (problem_with(found) || found->rule->outside != KW_OUTSIDE_READ_ONLY)
        return NULL;
    return __atomic_load_n(&found->control->strict.state, __ATOMIC_ACQUIRE);
}
