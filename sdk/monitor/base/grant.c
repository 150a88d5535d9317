/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/grant.h"

#include "sdk/monitor/base/profile.h"

#if defined(__aarch64__)
#define KNOWN_FLAGS                                                                                \
    (KW_GRANT_AUDIT | KW_GRANT_CHILDREN_INHERIT | KW_GRANT_SIGN_RETURNS | KW_GRANT_SERVICE_CORE)
#else
#define KNOWN_FLAGS                                                                                \
    (KW_GRANT_AUDIT | KW_GRANT_JIT_INSPECT | KW_GRANT_CHILDREN_INHERIT | KW_GRANT_WRITABLE_CODE |  \
     KW_GRANT_THREADS_SHARE_VIEW | KW_GRANT_SHADOW_RETURNS | KW_GRANT_HELPERS |                    \
     KW_GRANT_CONTAINERS)
#endif
#define KNOWN_DOMAIN_FLAGS                                                                         \
    (KW_DOMAIN_PKEY_FIXED | KW_DOMAIN_SESSION_KEYS | KW_DOMAIN_KEYLESS | KW_DOMAIN_PASSPHRASE |    \
     KW_DOMAIN_BLIND | KW_DOMAIN_FAILS | KW_DOMAIN_CHECKED)

static bool strings_fit(const struct kw_grant *grant, struct kw_strings strings)
{
    size_t at = strings.offset;
    for (size_t i = 0; i < strings.count; i++) {
        if (at >= grant->size)
            return false;
        at += kw_length_within((const char *)grant + at, grant->size - at) + 1;
    }
    return !strings.count || at <= grant->size;
}

const char *kw_grant_problem(const struct kw_grant *grant, size_t size)
{
    static const char damaged[] = "it is damaged";
    static const char unknown[] = "it asks for something that this monitor can't enforce";
    if (size < sizeof(grant->magic) || grant->magic != KW_GRANT_MAGIC)
        return "it is not a grant";
    if (size < sizeof(*grant))
        return damaged;
    if (grant->version != KW_GRANT_VERSION)
        return "its format is of another release";
    if (grant->size != size || grant->domain_count > KW_MAX_DOMAINS ||
        size < sizeof(*grant) + grant->domain_count * sizeof(struct kw_grant_domain) ||
        grant->policy[KW_NAME_SIZE - 1] || !strings_fit(grant, grant->programs) ||
        !strings_fit(grant, grant->report_socket) || !strings_fit(grant, grant->tally_file))
        return damaged;
    if ((grant->flags & ~KNOWN_FLAGS) || grant->backend > KW_BACKEND_MPROTECT ||
        grant->min_level > KW_LEVEL_FULL)
        return unknown;
    /* The counts of "keywall learn" leave a domain through a file that anyone may read. */
    if (grant->tally_file.count && !(grant->flags & KW_GRANT_AUDIT))
        return unknown;
    for (size_t i = 0; i < grant->domain_count; i++) {
        const struct kw_grant_domain *rule = &kw_grant_domains(grant)[i];
        if (rule->name[KW_NAME_SIZE - 1] || !strings_fit(grant, rule->libraries) ||
            !strings_fit(grant, rule->shared_file))
            return damaged;
        if (!strings_fit(grant, rule->tls_keys) || !kw_profile_fits(grant, rule) ||
            (rule->kind == KW_KIND_TLS_KEYS && !rule->libraries.count))
            return damaged;
        if (rule->kind < KW_KIND_PROTECT || rule->kind > KW_KIND_SDK ||
            rule->outside > KW_OUTSIDE_READ_ONLY || (rule->flags & ~KNOWN_DOMAIN_FLAGS))
            return unknown;
    }
    return NULL;
}

bool kw_grant_names_program(struct kw_file_id program)
{
    const char *path = kw_strings_first(kw_fixed.grant->programs);
    for (size_t i = 0; i < kw_fixed.grant->programs.count; i++, path = kw_strings_next(path)) {
        if (kw_is_file(program, path))
            return true;
    }
    return false;
}

const struct kw_grant_domain *kw_tls_domain_rule(void)
{
    const struct kw_grant_domain *domains = kw_grant_domains(kw_fixed.grant);
    for (size_t i = 0; i < kw_fixed.grant->domain_count; i++) {
        if (domains[i].kind == KW_KIND_TLS_KEYS)
            return &domains[i];
    }
    return NULL;
}
