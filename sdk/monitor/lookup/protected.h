/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Which memory is Keywall's. memory/pages.h gives a key to no page that is unknown here, so no
 * kind of protected memory can be taken for the program's.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_PROTECTED_H
#define KEYWALL_MONITOR_LOOKUP_PROTECTED_H

#include "sdk/monitor/base/domain.h"

/* Pages that lie apart from the zone. */
struct kw_protected {
    struct kw_range range;         /* Empty while the record is free. */
    const struct kw_domain *owner; /* NULL for the monitor's own. */
    const char *name;              /* The library, for messages. */
};

extern struct kw_protected kw_protected[KW_MAX_DOMAINS * KW_MAX_DATA_RANGES + 2];
extern size_t kw_protected_count;

/* Whether outside code may have the monitor, or a domain, read or write this range for it. */
bool kw_is_outside(struct kw_range range);

/* False if any of the bytes is not outside, or can't be read. */
bool kw_copy_from_outside(void *to, struct kw_range from);

/* The domain whose arena or data holds the address, or NULL. Sets *library if there is one. */
const struct kw_domain *kw_owner_of(uintptr_t address, const char **library);

#endif
