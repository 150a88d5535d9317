/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/entry/helpers.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/entry/restart.h"
#include "sdk/monitor/lookup/key_files.h"

bool kw_become_helper(struct kw_grant *grant)
{
    const struct kw_grant_domain *tls = kw_tls_domain_rule();
    if (!tls || kw_names_this_process(KW_ENV_RELEASED) || !kw_may_read_a_key(tls))
        return false;
    *(struct kw_grant_domain *)kw_grant_domains(grant) = *tls;
    grant->domain_count = 1;
    grant->min_level = KW_LEVEL_BASIC;
    grant->flags = (grant->flags & ~KW_GRANT_SHADOW_RETURNS) | KW_GRANT_JIT_INSPECT;
    kw_fixed.helper = true;
    return true;
}

void kw_release_helper(void)
{
    char setting[sizeof(KW_ENV_RELEASED) + 24];
    kw_format(setting, sizeof(setting), KW_ENV_RELEASED "=%lu",
              (unsigned long)kw_syscall(SYS_getpid));
    kw_refuse("can't start again without the monitor: %s",
              kw_error_text(kw_start_again(KW_ENV_RELEASED "=", setting)));
}
