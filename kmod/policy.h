/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_POLICY_H
#define KEYWALL_POLICY_H

#include <linux/mutex.h>

#include "uapi/keywall.h"

/* Guards the policy in force, the regions and every change to the spans. */
extern struct mutex kw_policy_lock;

int kw_policy_start(void);
/* Lifts the policy. No region is in use, since each user holds a reference to the module. */
void kw_policy_stop(void);

/* All of it or, with a reason in @refusal, none of it. */
int kw_policy_apply(struct kw_kernel_policy *policy, struct kw_kernel_refusal *refusal);

/* @state is zeroed. */
void kw_policy_describe(struct kw_kernel_state *state);

#endif
