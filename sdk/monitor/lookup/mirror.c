/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/mirror.h"

struct kw_pair kw_pairs[KW_MAX_DOMAINS][1 + KW_MAX_DATA_RANGES];

uintptr_t kw_original_of(const struct kw_domain *domain, uintptr_t address)
{
    kw_each_pair (pair, domain) {
        if (address - pair->copy < pair->original.size)
            return pair->original.start + (address - pair->copy);
    }
    return address;
}
