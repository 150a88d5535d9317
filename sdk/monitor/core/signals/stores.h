/* SPDX-License-Identifier: Apache-2.0 */
/* Which bytes the instruction that faulted is about to write. */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_STORES_H
#define KEYWALL_MONITOR_CORE_SIGNALS_STORES_H

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/state.h"

struct kw_store {
    struct kw_range bytes; /* Unless it is known, the one byte that faulted. */
    bool is_known;
    /* Of "rep movs" or "rep stos", upwards. Its bytes are then those within one page. */
    size_t round_size;
    bool is_copy;
};

struct kw_store kw_store_of(const struct kw_frame *frame);

/* Does those rounds for the domain, since a step would trap at each. False for any other store. */
bool kw_store_repeated(struct kw_frame *frame, const struct kw_store *store,
                       const struct kw_domain *domain);

#endif
