// SPDX-License-Identifier: GPL-2.0
/*
 * The policy in force. A new one is staged aside, which is where it can fail, and then committed,
 * which can't. What both policies protect is never without a key in between.
 */
#include <linux/delay.h>
#include <linux/suspend.h>

#include "check.h"
#include "event.h"
#include "policy.h"
#include "refusal.h"
#include "region.h"
#include "rights.h"
#include "rules.h"
#include "span.h"
#include "split.h"

/* How long a policy waits for a module that it names to finish loading. */
#define MODULE_WAIT (5 * HZ)

DEFINE_MUTEX(kw_policy_lock);
static struct kw_kernel_policy in_force;
static bool hibernating;

static u32 closed_rights(const struct kw_kernel_policy *policy)
{
	u32 rights = kw_policy_has_text(policy) ? kw_rights_no_access(KW_KERNEL_TEXT_PKEY) : 0;
	unsigned int i;

	for (i = 0; i < policy->region_count; i++) {
		const struct kw_kernel_region *region = &policy->regions[i];

		/* SMAP faults on PKK's reads anyway, and this leaves a new process's PKRU as it is.
		 */
		if (region->read_only && kw_backend == KW_KERNEL_BACKEND_PKS)
			rights |= kw_rights_no_write(region->pkey);
		else
			rights |= kw_rights_no_access(region->pkey);
	}
	return rights;
}

/* PKK closes a region's key at every system call, which would break a process that uses it. */
static int check_holders(const struct kw_kernel_policy *policy, struct kw_kernel_refusal *refusal)
{
	struct kw_kernel_holder holder;
	unsigned int i;

	for (i = 0; kw_backend == KW_KERNEL_BACKEND_PKK && i < policy->region_count; i++) {
		unsigned int pkey = policy->regions[i].pkey;

		if (kw_split_holders(BIT(pkey), &holder, 1)) {
			refusal->region = i;
			return kw_refuse(
				refusal, -EBUSY,
				"process %u holds key %u; apply reserved-pkeys alone, and restart it",
				holder.pid, pkey);
		}
	}
	return 0;
}

static int stage(const struct kw_kernel_policy *policy, struct list_head *spans,
		 struct kw_kernel_refusal *refusal)
{
	int error;

	if (hibernating)
		return kw_refuse(refusal, -EBUSY, "the machine is hibernating");
	error = kw_regions_stage(policy, spans, refusal) ?: kw_rules_stage(policy, spans, refusal);
	if (error)
		return error;

	kw_split_reserve(in_force.reserved_pkeys | policy->reserved_pkeys);
	error = check_holders(policy, refusal);
	if (error)
		return error;
	error = kw_rights_set_closed(closed_rights(&in_force) | closed_rights(policy));
	if (error)
		return kw_refuse(refusal, error, "can't hook the start of system calls");
	return 0;
}

static const char *name_of_pkey(const struct kw_kernel_policy *policy, unsigned int pkey)
{
	unsigned int i;

	for (i = 0; i < policy->region_count; i++) {
		if (policy->regions[i].pkey == pkey)
			return policy->regions[i].name;
	}
	return kw_policy_has_text(policy) && pkey == KW_KERNEL_TEXT_PKEY ? KW_KERNEL_TEXT_REGION :
									   "";
}

static void commit(const struct kw_kernel_policy *policy, struct list_head *spans)
{
	struct kw_span *span;
	unsigned int pkey;

	for (pkey = 0; pkey < KW_KERNEL_PKEYS; pkey++) {
		if (strcmp(name_of_pkey(&in_force, pkey), name_of_pkey(policy, pkey)))
			kw_events_reset_counts(pkey);
	}
	list_for_each_entry(span, &kw_spans, link)
		span->leaving = true;
	kw_regions_keep_spans(policy->flags & KW_KERNEL_AUDIT);
	kw_spans_publish(spans);
	kw_spans_sweep();
	kw_regions_commit();
	kw_rights_set_closed(closed_rights(policy));
	in_force = *policy;
}

static int try_apply(const struct kw_kernel_policy *policy, struct kw_kernel_refusal *refusal)
{
	LIST_HEAD(spans);
	int error = stage(policy, &spans, refusal);

	if (error) {
		kw_spans_discard(&spans);
		kw_regions_abort();
	} else {
		commit(policy, &spans);
	}
	kw_split_reserve(in_force.reserved_pkeys);
	return error;
}

int kw_policy_apply(struct kw_kernel_policy *policy, struct kw_kernel_refusal *refusal)
{
	unsigned long deadline = jiffies + MODULE_WAIT;
	int error;

	do {
		*refusal = (struct kw_kernel_refusal){ .region = -1, .rule = -1 };
		mutex_lock(&kw_policy_lock);
		error = kw_check_policy(policy, &in_force, refusal) ?: try_apply(policy, refusal);
		mutex_unlock(&kw_policy_lock);
	} while (error == -EAGAIN && time_before(jiffies, deadline) && !msleep_interruptible(50));
	return error;
}

void kw_policy_describe(struct kw_kernel_state *state)
{
	mutex_lock(&kw_policy_lock);
	state->backend = kw_backend;
	state->policy = in_force;
	state->rules_in_force = kw_rules_in_force();
	state->holder_count = kw_split_holders(in_force.reserved_pkeys, state->holders,
					       ARRAY_SIZE(state->holders));
	kw_spans_count_pages(state->keys);
	kw_regions_describe(state->keys);
	kw_events_describe(state);
	mutex_unlock(&kw_policy_lock);
}

static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	int error;

	mutex_lock(&kw_policy_lock);
	error = kw_rules_follow_module(&in_force, module, state);
	mutex_unlock(&kw_policy_lock);
	return notifier_from_errno(error);
}

/* Hibernation copies every page: it would fault on the keyed ones, or put them on a disk. */
static int on_power(struct notifier_block *block, unsigned long event, void *unused)
{
	bool starting = event == PM_HIBERNATION_PREPARE || event == PM_RESTORE_PREPARE;
	int error = 0;

	mutex_lock(&kw_policy_lock);
	if (starting && closed_rights(&in_force)) {
		pr_err("refusing to hibernate while the policy has regions or execute-only text\n");
		error = -EPERM;
	}
	hibernating = starting && !error;
	mutex_unlock(&kw_policy_lock);
	return notifier_from_errno(error);
}

static struct notifier_block module_notifier = { .notifier_call = on_module };
static struct notifier_block power_notifier = { .notifier_call = on_power };

int kw_policy_start(void)
{
	int error = register_module_notifier(&module_notifier);

	if (error)
		return error;
	error = register_pm_notifier(&power_notifier);
	if (error)
		unregister_module_notifier(&module_notifier);
	return error;
}

void kw_policy_stop(void)
{
	static const struct kw_kernel_policy empty;
	LIST_HEAD(no_spans);

	mutex_lock(&kw_policy_lock);
	if (in_force.reserved_pkeys || closed_rights(&in_force))
		pr_warn("unloading: the kernel policy no longer holds\n");
	commit(&empty, &no_spans);
	mutex_unlock(&kw_policy_lock);
	unregister_pm_notifier(&power_notifier);
	unregister_module_notifier(&module_notifier);
}
