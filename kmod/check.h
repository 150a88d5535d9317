/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_CHECK_H
#define KEYWALL_CHECK_H

#include "uapi/keywall.h"

/*
 * Refuses a policy that is malformed, or that this machine's back end can't enforce. Otherwise
 * gives each region a key: if it can, the one that the region has in @old.
 */
int kw_check_policy(struct kw_kernel_policy *policy, const struct kw_kernel_policy *old,
		    struct kw_kernel_refusal *refusal);

bool kw_policy_has_text(const struct kw_kernel_policy *policy);

#endif
