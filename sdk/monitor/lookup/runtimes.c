/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/runtimes.h"

KW_PLAIN struct kw_strand kw_strands[KW_MAX_STRANDS];
KW_PLAIN size_t kw_strands_made;
KW_PLAIN _Alignas(KW_PAGE) struct kw_fence kw_fences[KW_MAX_THREADS];
struct kw_lowering kw_lowerings[KW_LOWERINGS];

struct kw_strand *kw_strand_with(uintptr_t thread_pointer, size_t *hint)
{
    if (kw_strands[*hint % KW_MAX_STRANDS].thread_pointer == thread_pointer)
        return &kw_strands[*hint % KW_MAX_STRANDS];
    for (size_t i = 1; i <= KW_ONCE(kw_strands_made) && i < KW_MAX_STRANDS; i++) {
        if (kw_strands[i].thread_pointer == thread_pointer)
            return &kw_strands[*hint = i];
    }
    return NULL;
}

const struct kw_domain *kw_runtime_at(uintptr_t address)
{
    kw_each_domain (domain) {
        if (kw_contains(domain->arena, address))
            return kw_is_confined(domain) ? domain : NULL;
    }
    return NULL;
}

enum kw_area kw_area_of(const struct kw_domain *domain, struct kw_range range)
{
    enum kw_area area = 0;
    while (area < KW_AREAS && !kw_contains(kw_area(domain, area), range.start))
        area++;
    return area < KW_AREAS && range.size <= kw_end(kw_area(domain, area)) - range.start ? area
                                                                                        : KW_AREAS;
}
