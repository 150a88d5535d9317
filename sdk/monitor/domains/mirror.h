/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A domain's mirror is ordinary memory, with a place for every byte of the domain. What a library
 * hands to the program is copied to its place there. So a copy lasts as long as its original, needs
 * no freeing and no lock, and leads back to the original by a subtraction.
 */
#ifndef KEYWALL_MONITOR_MIRROR_H
#define KEYWALL_MONITOR_MIRROR_H

#include "sdk/monitor/domains/profile.h"

/* For the monitor's operations. Each mirrors nothing if the domain has no use for a mirror. */
long kw_mirror_create(const struct kw_domain *domain);
long kw_mirror_add_data(const struct kw_domain *domain, struct kw_range data);

/* The place of an address in the domain, or 0 for any other. The bytes must all be the domain's. */
uintptr_t kw_mirror_of(const struct kw_domain *domain, struct kw_range bytes);
/* The reverse. An address that is not in the mirror stays as it is. */
uintptr_t kw_original_of(const struct kw_domain *domain, uintptr_t address);

/* If the pointer leads into the domain: copies what the rule describes, and returns the copy. */
uintptr_t kw_publish(const struct kw_domain *domain, const struct kw_rule *rule, uintptr_t pointer,
                     size_t size);
/* Does so for each pointer in the scope that has a rule, in place. */
void kw_publish_all(const struct kw_domain *domain, struct kw_rules rules, struct kw_scope scope);
/* Copies the mirror's bytes back into the domain, which must be open. */
void kw_take_back(const struct kw_domain *domain, struct kw_range original);

#endif
