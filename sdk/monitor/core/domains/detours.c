/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/detours.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/lookup/stubs.h"

/* No detour before it is free. */
static size_t first_free;

/* Returns the detour's number. */
static long add(const struct kw_detour *detour)
{
    while (first_free < kw_detour_count && kw_detours[first_free].role != KW_ROLE_FREE)
        first_free++;
    if (first_free == KW_MAX_ENTRIES)
        return -E2BIG;
    kw_detours[first_free] = *detour;
    kw_detour_count = kw_max(kw_detour_count, first_free + 1);
    return (long)first_free;
}

long kw_detour_add(const struct kw_detour *detour)
{
    long number = add(detour);
    return kw_failed(number) ? number : (long)kw_stub_in(KW_DETOUR_ROW, (size_t)number);
}

void kw_detours_drop(struct kw_range library)
{
    for (size_t i = 0; i < kw_detour_count; i++) {
        if (kw_detours[i].role != KW_ROLE_CALLBACK &&
            kw_contains(library, kw_detours[i].target & ~KW_UNRESOLVED)) {
            kw_detours[i] = (struct kw_detour){.role = KW_ROLE_FREE};
            first_free = kw_min(first_free, i);
        }
    }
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
    uint16_t *bucket = kw_detour_bucket(&detour);
    long number = *bucket ? *bucket - 1L : add(&detour);
    /* Another thread may find the detour, and call it, at once. */
    long result = kw_failed(number) ? number : kw_detours_finish();
    if (kw_failed(result))
        return result;
    __atomic_store_n(bucket, (uint16_t)(number + 1), __ATOMIC_RELEASE);
    return (long)kw_stub_in(KW_DETOUR_ROW, (size_t)number);
}
