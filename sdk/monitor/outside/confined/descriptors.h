/* SPDX-License-Identifier: Apache-2.0 */
/* The descriptors that a confined library has opened, or was lent. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_DESCRIPTORS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_DESCRIPTORS_H

#include "sdk/monitor/base/profile.h"

void kw_lend_descriptor(const struct kw_domain *domain, int descriptor);
void kw_own_descriptor(const struct kw_domain *domain, int descriptor);
void kw_close_own_descriptors(const struct kw_domain *domain);
void kw_drop_descriptor(const struct kw_domain *domain, int descriptor);

/* False once the program has closed it, and the number stands for another file. */
bool kw_has_descriptor(const struct kw_domain *domain, int descriptor);

/* Whether the profile lends the standard stream with that descriptor, or the exit. */
bool kw_profile_lends(const struct kw_domain *domain, enum kw_rule_kind kind, int descriptor);

#endif
