/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/fuzz/policy/monitor_check.h"

#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/base/string.h"

#include <stdlib.h>
#include <string.h>

/* What that check needs from the rest of the monitor. */
struct kw_fixed kw_fixed;

size_t kw_length_within(const char *text, size_t limit)
{
    return strnlen(text, limit);
}

bool monitor_accepts(const void *profile, size_t size, unsigned domain_kind, unsigned flags)
{
    struct kw_grant *grant = calloc(1, sizeof(*grant) + size);
    grant->size = sizeof(*grant) + size;
    memcpy(grant + 1, profile, size);
    const struct kw_grant_domain domain = {
        .kind = domain_kind, .flags = flags, .profile = sizeof(*grant)};
    bool fits = kw_profile_fits(grant, &domain);
    free(grant);
    return fits;
}
