/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/protected.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/shadow.h"

struct kw_protected kw_protected[KW_MAX_DOMAINS * KW_MAX_DATA_RANGES + 2];
size_t kw_protected_count;

static const struct kw_protected *overlapping(struct kw_range range)
{
    for (size_t i = 0; i < kw_protected_count; i++) {
        if (kw_overlaps(range, kw_protected[i].range))
            return &kw_protected[i];
    }
    return NULL;
}

bool kw_is_outside(struct kw_range range)
{
    return kw_end(range) >= range.start && !kw_overlaps(range, kw_fixed.zone) &&
           !overlapping(range) && !(kw_fixed.shadow_no_write && kw_overlaps_shadow(range));
}

bool kw_copy_from_outside(void *to, struct kw_range from)
{
    if (!kw_is_outside(from))
        return false;
    for (uintptr_t page = kw_page_down(from.start); page < kw_end(from); page += KW_PAGE) {
        if (!kw_readable(page))
            return false;
    }
    memcpy(to, (const void *)from.start, from.size);
    KW_COPIED();
    return true;
}

const struct kw_domain *kw_owner_of(uintptr_t address, const char **library)
{
    kw_each_domain (domain) {
        if (kw_contains(domain->arena, address)) {
            *library = kw_protected_library_name(domain);
            return domain;
        }
    }
    const struct kw_protected *found = overlapping((struct kw_range){address, 1});
    if (!found || !found->owner)
        return NULL;
    *library = found->name;
    return found->owner;
}
