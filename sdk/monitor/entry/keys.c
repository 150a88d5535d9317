/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/entry/keys.h"

#include "sdk/monitor/base/cpu.h"
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/gates/back_ends.h"
#include "sdk/monitor/lookup/witness.h"

/* The kernel hands out the lowest free key, so the way to choose is to take them all. */
static unsigned take_all(long *error)
{
    unsigned pool = 0;
    while (!kw_failed(*error = kw_syscall(SYS_pkey_alloc, 0, 0)))
        pool |= 1U << *error;
    return pool;
}

static uint8_t take(unsigned *pool, unsigned pkey)
{
    if (pkey >= KW_KEYS || !(*pool >> pkey & 1))
        return 0;
    *pool &= ~(1U << pkey);
    return (uint8_t)pkey;
}

/* The highest, which leaves the program the keys that it would have got anyway. */
static uint8_t take_any(unsigned *pool)
{
    if (!*pool && kw_asked(KW_GRANT_SHADOW_RETURNS))
        kw_refuse("policy \"%s\" needs a protection key for each domain, two for the monitor and "
                  "one for the shadow stack, and fewer are free",
                  kw_fixed.grant->policy);
    if (!*pool)
        kw_refuse("policy \"%s\" needs %lu protection keys, two of them for the monitor, and "
                  "fewer are free; use fewer domains, or reserve fewer keys for the kernel",
                  kw_fixed.grant->policy, kw_fixed.domain_count + 2UL);
    return take(pool, 31 - (unsigned)__builtin_clz(*pool));
}

static int count(unsigned pool)
{
    int keys = 0;
    for (; pool; pool &= pool - 1)
        keys++;
    return keys;
}

static bool confines(void)
{
    bool any = false;
    kw_each_domain (domain)
        any |= kw_is_confined(domain);
    return any;
}

static void notice_blind_domains(void)
{
    bool has_sighted = false;
    kw_each_domain (domain) {
        kw_fixed.has_blind |= kw_is_blind(domain);
        has_sighted |= kw_is_confined(domain) && !kw_is_blind(domain);
    }
    kw_fixed.tight_fence = kw_fixed.has_blind && !has_sighted;
}

static void assign(unsigned *pool)
{
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule; domain++) {
        domain->pkey = take(pool, domain->rule->pkey);
        if (!domain->pkey && (domain->rule->flags & KW_DOMAIN_PKEY_FIXED))
            kw_refuse("domain \"%s\" asks for pkey %lu, which is reserved or in use",
                      domain->rule->name, (unsigned long)domain->rule->pkey);
    }
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule; domain++) {
        if (!domain->pkey && domain->rule->kind != KW_KIND_SDK)
            domain->pkey = take_any(pool);
    }
    /* An sdk domain that is left without a key fails at its request. The last ones yield. */
    int needed = 2 + confines() + kw_asked(KW_GRANT_SHADOW_RETURNS);
    for (size_t i = kw_fixed.domain_count; i > 0 && count(*pool) < needed; i--) {
        struct kw_domain *domain = &kw_fixed.domains[i - 1];
        const struct kw_grant_domain *rule = &kw_grant_domains(kw_fixed.grant)[i - 1];
        if (domain->pkey && rule->kind == KW_KIND_SDK && !(rule->flags & KW_DOMAIN_PKEY_FIXED)) {
            *pool |= 1U << domain->pkey;
            domain->pkey = 0;
        }
    }
    kw_fixed.domains[KW_MONITOR].pkey = take_any(pool);
    kw_fixed.guarded_pkey = take_any(pool);
    if (confines())
        kw_fixed.common_pkey = take_any(pool);
    if (kw_asked(KW_GRANT_SHADOW_RETURNS))
        kw_fixed.shadow_no_write = KW_NO_WRITE(take_any(pool));
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule && *pool; domain++) {
        if (!domain->pkey && !(domain->rule->flags & KW_DOMAIN_KEYLESS))
            domain->pkey = take_any(pool);
    }
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule; domain++) {
        if (domain->pkey && kw_has_witness(domain) && domain->rule->outside == KW_OUTSIDE_READ_ONLY)
            domain->witness_pkey = take_any(pool);
    }
}

static void admit_gates(struct kw_domain *domain)
{
    bool monitor = domain->number == KW_MONITOR;
    int kind = domain->rule ? domain->rule->kind : 0;
    bool strict = monitor || kind == KW_KIND_SDK || kind == KW_KIND_TLS_KEYS;
    if (!kind && !monitor)
        domain->inside = kw_fixed.outside;
    domain->open = ~kw_fixed.ours | domain->inside;
    domain->by_protect = kind == KW_KIND_PROTECT ? domain->inside : kw_fixed.outside;
    domain->by_strict = strict ? domain->inside : kw_fixed.outside;
}

static void compute_rights(unsigned spare)
{
    /* Keys that the kernel wouldn't hand out are its own, and stay closed everywhere. */
    for (unsigned pkey = 1; pkey < KW_KEYS; pkey++) {
        if (!(spare >> pkey & 1))
            kw_fixed.ours |= KW_NO_RIGHTS(pkey);
    }
    uint32_t readable = KW_NO_ACCESS(kw_fixed.guarded_pkey) | kw_fixed.shadow_no_write >> 1;
    kw_fixed.outside = kw_fixed.ours & ~readable;
    kw_each_domain (domain) {
        if (kw_is_confined(domain))
            kw_fixed.outside &= ~KW_NO_RIGHTS(domain->pkey);
        else if (domain->rule->outside == KW_OUTSIDE_READ_ONLY)
            kw_fixed.outside &= ~KW_NO_ACCESS(domain->pkey);
    }
    if (kw_fixed.common_pkey) {
        kw_fixed.outside &= ~KW_NO_RIGHTS(kw_fixed.common_pkey);
        kw_fixed.ours |= kw_fixed.has_blind ? KW_NO_RIGHTS(0) : KW_NO_WRITE(0);
    }
    uint32_t confined =
        kw_fixed.ours & ~readable & ~KW_NO_RIGHTS(kw_fixed.common_pkey) & ~KW_NO_RIGHTS(0);
    /* This opens nothing. Gates take rights for a domain's if they lack a bit of those outside. */
    confined &= ~KW_NO_WRITE(kw_fixed.domains[KW_MONITOR].pkey);
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule; domain++) {
        uint32_t others = kw_is_confined(domain) ? confined | KW_NO_WRITE(0) : kw_fixed.outside;
        others |= kw_is_blind(domain) ? KW_NO_ACCESS(0) : 0;
        domain->inside = others & ~KW_NO_RIGHTS(domain->pkey);
        if (domain->witness_pkey)
            domain->inside &= ~KW_NO_RIGHTS(domain->witness_pkey);
    }
    /* The monitor's rights add its own memory to those outside, and no domain's. */
    struct kw_domain *monitor = &kw_fixed.domains[KW_MONITOR];
    monitor->inside = kw_fixed.outside & ~KW_NO_RIGHTS(monitor->pkey) &
                      ~KW_NO_RIGHTS(kw_fixed.guarded_pkey) & ~kw_fixed.shadow_no_write;
    for (size_t i = 0; i <= KW_MONITOR; i++)
        admit_gates(&kw_fixed.domains[i]);
}

void kw_keys_start_up(void)
{
    kw_fixed.back_end = kw_mprotect_back_end;
    bool shadows = kw_asked(KW_GRANT_SHADOW_RETURNS);
    bool demanded = kw_fixed.grant->backend == KW_BACKEND_PKU || confines() || shadows;
    const char *demand = shadows ? "return-addresses: shadow" : "backend: pku";
    bool capable = kw_cpu.keys && kw_cpu.avx2;
    if (demanded && !capable)
        kw_refuse("policy \"%s\" asks for %s, and this CPU has no %s", kw_fixed.grant->policy,
                  demand, kw_cpu.keys ? "AVX2" : "protection keys");
    if (shadows && kw_fixed.grant->backend == KW_BACKEND_MPROTECT)
        kw_refuse("return-addresses: shadow needs protection keys, not backend: mprotect");
    if (!capable || kw_fixed.grant->backend == KW_BACKEND_MPROTECT)
        return;

    long error;
    unsigned pool = take_all(&error);
    if (!pool && error != -ENOSPC && !demanded) {
        kw_warn("falls back to the slower and weaker mprotect back end, since pkey_alloc fails: "
                "%s; allow the pkey calls in its seccomp filter, or set backend: mprotect",
                kw_error_text(error));
        return;
    }
    if (!pool && error != -ENOSPC)
        kw_refuse("policy \"%s\" asks for %s, and pkey_alloc fails: %s", kw_fixed.grant->policy,
                  demand, kw_error_text(error));
    unsigned spare = pool;
    assign(&spare);
    notice_blind_domains();
    compute_rights(spare);
    for (unsigned pkey = 1; pkey < KW_KEYS; pkey++) {
        if (spare >> pkey & 1)
            kw_syscall(SYS_pkey_free, pkey);
    }
    kw_fixed.back_end = kw_pku_back_end;
}
