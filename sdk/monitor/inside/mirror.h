/* SPDX-License-Identifier: Apache-2.0 */
/* Copying between a domain and its mirror, which lookup/mirror.h describes. */
#ifndef KEYWALL_MONITOR_INSIDE_MIRROR_H
#define KEYWALL_MONITOR_INSIDE_MIRROR_H

#include "sdk/monitor/base/profile.h"

/* The place of an address in the domain, or 0 for any other. The bytes must all be the domain's. */
uintptr_t kw_mirror_of(const struct kw_domain *domain, struct kw_range bytes);

/* If the pointer leads into the domain: copies what the rule describes, and returns the copy. */
uintptr_t kw_publish(const struct kw_domain *domain, const struct kw_rule *rule, uintptr_t pointer,
                     size_t size);
/* Does so for each pointer in the scope that has a rule, in place. */
void kw_publish_all(const struct kw_domain *domain, struct kw_rules rules, struct kw_scope scope);
/* Copies the mirror's bytes back into the domain, which must be open. */
void kw_take_back(const struct kw_domain *domain, struct kw_range original);

#endif
