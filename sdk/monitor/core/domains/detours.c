/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/detours.h"

#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/lookup/stubs.h"

long kw_detour_add(const struct kw_detour *detour)
{
    uint16_t *bucket = kw_detour_bucket(detour);
    if (!*bucket && kw_detour_count == KW_MAX_ENTRIES)
        return -E2BIG;
    size_t number = *bucket ? *bucket - 1U : kw_detour_count++;
    kw_detours[number] = *detour;
    /* Another thread may find a callback's detour, and call it, at once. */
    long result = detour->role == KW_ROLE_CALLBACK ? kw_detours_finish() : 0;
    if (kw_failed(result))
        return result;
    __atomic_store_n(bucket, (uint16_t)(number + 1), __ATOMIC_RELEASE);
    return (long)kw_stub_in(KW_DETOUR_ROW, number);
}

long kw_detours_finish(void)
{
    return kw_detour_stubs_make(kw_detour_count);
}

long kw_serve_add_callback(const struct kw_add_callback_request *request)
{
    const struct kw_domain *domain = &kw_fixed.domains[request->domain];
    const struct kw_profile *profile = kw_profile_of(domain);
    if (!profile || request->rule >= profile->rule_count)
        return -EINVAL;
    struct kw_detour detour =
        kw_callback_detour(domain, request->function, &kw_rules_of(profile)[request->rule]);
    return kw_detour_add(&detour);
}
