/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/strict.h"

#include "sdk/monitor/base/state.h"

struct kw_strict kw_stricts[KW_MAX_DOMAINS];

const struct kw_grant_domain *kw_tls_domain_rule(void)
{
    kw_each_domain (domain) {
        if (domain->rule->kind == KW_KIND_TLS_KEYS)
            return domain->rule;
    }
    return NULL;
}
