/* SPDX-License-Identifier: Apache-2.0 */
/* The descriptors that a confined library has opened, or was lent. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_DESCRIPTORS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_DESCRIPTORS_H

#include "sdk/monitor/base/profile.h"

void kw_lend_descriptor(const struct kw_domain *domain, int descriptor);
void kw_own_descriptor(const struct kw_domain *domain, int descriptor);
/* Closes those that it has opened. No thread may be inside. */
void kw_forget_descriptors(const struct kw_domain *domain);

/*
 * Between a thread's check of a descriptor and its call, no other of the library's may close it:
 * the program could get that number. So a use is counted before the check, and until its end.
 */
void kw_count_use(const struct kw_domain *domain, int descriptor, int change);
/* 0 if the caller may now close it, and otherwise what that gives. Its own use is one. */
long kw_drop_descriptor(const struct kw_domain *domain, int descriptor);

/* False once the program has closed it, and the number stands for another file. */
bool kw_has_descriptor(const struct kw_domain *domain, int descriptor);

/* Whether the profile lends the standard stream with that descriptor, or the exit. */
bool kw_profile_lends(const struct kw_domain *domain, enum kw_rule_kind kind, int descriptor);

#endif
