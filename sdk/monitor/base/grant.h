/* SPDX-License-Identifier: Apache-2.0 */
/* Reading a grant, whose format is in sdk/abi/grant.h. */
#ifndef KEYWALL_MONITOR_BASE_GRANT_H
#define KEYWALL_MONITOR_BASE_GRANT_H

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/base/string.h"

/* Why these bytes are no grant that this monitor can enforce, or NULL. */
const char *kw_grant_problem(const struct kw_grant *grant, size_t size);

static inline const struct kw_grant_domain *kw_grant_domains(const struct kw_grant *grant)
{
    return (const struct kw_grant_domain *)(grant + 1);
}

/* The rest read the grant that is in force. */

bool kw_grant_names_program(struct kw_file_id program);

/* The rule of the tls-keys domain, or NULL. */
const struct kw_grant_domain *kw_tls_domain_rule(void);

static inline const char *kw_strings_first(struct kw_strings strings)
{
    return (const char *)kw_fixed.grant + strings.offset;
}

static inline const char *kw_strings_next(const char *text)
{
    return text + strlen(text) + 1;
}

#endif
