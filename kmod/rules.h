/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_RULES_H
#define KEYWALL_RULES_H

#include <linux/module.h>

#include "uapi/keywall.h"

/* The caller of each function here holds the policy's lock. */

/* Stages the spans for every rule whose target is loaded. -EAGAIN: one is still being loaded. */
int kw_rules_stage(const struct kw_kernel_policy *policy, struct list_head *staged,
		   struct kw_kernel_refusal *refusal);

/* Follows a module through its states. An error stops it from loading unprotected. */
int kw_rules_follow_module(const struct kw_kernel_policy *policy, const struct module *module,
			   enum module_state state);

/* A bit for each rule that has pages under a key. */
u64 kw_rules_in_force(void);

#endif
