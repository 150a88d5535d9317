/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/twins.h"

#include "sdk/monitor/process/libc.h"
#include "sdk/monitor/report.h"

#define BUCKETS 4093

static KW_PLAIN struct kw_twin *buckets[BUCKETS];

struct kw_twin *kw_twin_of(const struct kw_domain *domain, uintptr_t original, size_t size)
{
    struct kw_twin **bucket = &buckets[original % BUCKETS];
    struct kw_twin *made = NULL;
    for (;;) {
        struct kw_twin *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
        for (struct kw_twin *twin = first; twin; twin = twin->next) {
            if (twin->domain != domain || twin->original.start != original ||
                twin->original.size != size)
                continue;
            if (made)
                kw_libc.free(made);
            return twin;
        }
        if (!made && !(made = kw_libc.realloc(NULL, sizeof(*made) + size)))
            kw_crash("no memory to pass a struct to domain \"%s\"", domain->rule->name);
        *made = (struct kw_twin){first, domain, {original, size}, 0};
        if (__sync_bool_compare_and_swap(bucket, first, made))
            return made;
    }
}
