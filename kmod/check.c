// SPDX-License-Identifier: GPL-2.0
/* Checks a policy from user space. The daemon has checked it too, but nothing here relies on that.
 */
#include <linux/ctype.h>
#include <linux/string.h>

#include "check.h"
#include "pkk.h"
#include "refusal.h"
#include "rights.h"

/* Empty counts as a name. */
static bool is_name(const char *name)
{
	size_t i;

	for (i = 0; i < KW_KERNEL_NAME_SIZE; i++) {
		if (!name[i])
			return true;
		if (!isascii(name[i]) || (!isalnum(name[i]) && !strchr("_-.", name[i])))
			return false;
	}
	return false;
}

static const struct kw_kernel_region *find_region(const struct kw_kernel_policy *policy,
						  const char *name)
{
	unsigned int i;

	for (i = 0; i < policy->region_count; i++) {
		if (!strncmp(policy->regions[i].name, name, KW_KERNEL_NAME_SIZE))
			return &policy->regions[i];
	}
	return NULL;
}

static int check_region(const struct kw_kernel_policy *policy,
			const struct kw_kernel_region *region, struct kw_kernel_refusal *refusal)
{
	if (!is_name(region->name) || !region->name[0] || !is_name(region->module) ||
	    !strcmp(region->name, KW_KERNEL_TEXT_REGION))
		return kw_refuse(refusal, -EINVAL, "the region or its module has a bad name");
	if (find_region(policy, region->name) != region)
		return kw_refuse(refusal, -EINVAL, "two regions are named \"%s\"", region->name);
	if (region->unused || region->read_only > 1 || region->pkey >= KW_KERNEL_PKEYS ||
	    region->heap_size > KW_KERNEL_MAX_HEAP || !region->heap_size != !region->module[0])
		return kw_refuse(refusal, -EINVAL, "the region has a field out of range");
	if (kw_backend == KW_KERNEL_BACKEND_NONE)
		return kw_refuse(refusal, -EOPNOTSUPP, "this CPU has no PKS, and PKK needs %s",
				 kw_pkk_obstacle());
	if (kw_backend == KW_KERNEL_BACKEND_PKK && !policy->reserved_pkeys)
		return kw_refuse(
			refusal, -EOPNOTSUPP,
			"this CPU has no PKS, so regions share the processes' keys; set reserved-pkeys");
	return 0;
}

static bool is_well_formed(const struct kw_kernel_policy *policy, const struct kw_kernel_rule *rule)
{
	if (!is_name(rule->module) || !is_name(rule->symbol))
		return false;
	switch (rule->kind) {
	case KW_KERNEL_RULE_SYMBOL:
		return rule->region < policy->region_count && rule->symbol[0];
	case KW_KERNEL_RULE_MODULE_DATA:
		return rule->region < policy->region_count && rule->module[0] && !rule->symbol[0];
	case KW_KERNEL_RULE_EXECUTE_ONLY:
		return !rule->region && !rule->symbol[0];
	default:
		return false;
	}
}

static int check_rule(const struct kw_kernel_policy *policy, const struct kw_kernel_rule *rule,
		      struct kw_kernel_refusal *refusal)
{
	if (!is_well_formed(policy, rule))
		return kw_refuse(refusal, -EINVAL, "the rule is malformed");
	if (!strcmp(rule->module, KBUILD_MODNAME))
		return kw_refuse(refusal, -EINVAL,
				 "keywall handles the faults, so it can't be what they protect");
	if (kw_backend == KW_KERNEL_BACKEND_PKS)
		return 0;
	if (rule->kind == KW_KERNEL_RULE_EXECUTE_ONLY)
		return kw_refuse(refusal, -EOPNOTSUPP,
				 "execute-only text needs PKS, which this CPU lacks");
	return kw_refuse(refusal, -EOPNOTSUPP,
			 "protecting existing objects needs PKS, which this CPU lacks");
}

bool kw_policy_has_text(const struct kw_kernel_policy *policy)
{
	unsigned int i;

	for (i = 0; i < policy->rule_count; i++) {
		if (policy->rules[i].kind == KW_KERNEL_RULE_EXECUTE_ONLY)
			return true;
	}
	return false;
}

static int assign_pkeys(struct kw_kernel_policy *policy, const struct kw_kernel_policy *old,
			struct kw_kernel_refusal *refusal)
{
	unsigned long available = policy->reserved_pkeys ?: GENMASK(KW_KERNEL_PKEYS - 1, 1);
	struct kw_kernel_region *regions = policy->regions;
	unsigned int i;

	if (kw_policy_has_text(policy))
		__clear_bit(KW_KERNEL_TEXT_PKEY, &available);

	for (i = 0; i < policy->region_count; i++) {
		if (regions[i].pkey && !__test_and_clear_bit(regions[i].pkey, &available)) {
			refusal->region = i;
			return kw_refuse(refusal, -EINVAL, "key %u is taken, or isn't reserved",
					 regions[i].pkey);
		}
	}
	for (i = 0; i < policy->region_count; i++) {
		const struct kw_kernel_region *before = find_region(old, regions[i].name);

		if (!regions[i].pkey && before && __test_and_clear_bit(before->pkey, &available))
			regions[i].pkey = before->pkey;
	}
	for (i = 0; i < policy->region_count; i++) {
		if (regions[i].pkey)
			continue;
		if (!available) {
			refusal->region = i;
			return kw_refuse(refusal, -ENOSPC, "no key is left for the region");
		}
		/* Processes take the lowest keys first, and under PKK a region's must be unheld. */
		regions[i].pkey = __fls(available);
		if (kw_backend == KW_KERNEL_BACKEND_PKS)
			regions[i].pkey = __ffs(available);
		__clear_bit(regions[i].pkey, &available);
	}
	return 0;
}

int kw_check_policy(struct kw_kernel_policy *policy, const struct kw_kernel_policy *old,
		    struct kw_kernel_refusal *refusal)
{
	unsigned int i;
	int error;

	if ((policy->flags & ~KW_KERNEL_AUDIT) || (policy->reserved_pkeys & BIT(0)) ||
	    policy->region_count > KW_KERNEL_MAX_REGIONS ||
	    policy->rule_count > KW_KERNEL_MAX_RULES)
		return kw_refuse(refusal, -EINVAL, "the policy has a field out of range");

	for (i = 0; i < policy->region_count; i++) {
		error = check_region(policy, &policy->regions[i], refusal);
		if (error) {
			refusal->region = i;
			return error;
		}
	}
	for (i = 0; i < policy->rule_count; i++) {
		error = check_rule(policy, &policy->rules[i], refusal);
		if (error) {
			refusal->rule = i;
			return error;
		}
	}
	return assign_pkeys(policy, old, refusal);
}
