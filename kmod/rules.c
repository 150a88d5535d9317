// SPDX-License-Identifier: GPL-2.0
/* Turns rules into spans: when a policy is applied, and when a module that it names is loaded. */
#include "objects.h"
#include "refusal.h"
#include "rules.h"
#include "span.h"
#include "text.h"

static int check_shared_pages(const struct kw_span *span, const struct list_head *staged,
			      struct kw_kernel_refusal *refusal)
{
	const struct kw_span *other;

	list_for_each_entry(other, staged, link) {
		if (other->pkey != span->pkey && kw_ranges_overlap(other->pages, span->pages))
			return kw_refuse(
				refusal, -EINVAL,
				"this shares a page with region \"%s\", and a page has one key; use one region",
				other->region);
	}
	return 0;
}

static int stage_rule(const struct kw_kernel_policy *policy, unsigned int index,
		      const struct module *module, struct list_head *staged,
		      struct kw_kernel_refusal *refusal)
{
	const struct kw_kernel_rule *rule = &policy->rules[index];
	struct kw_span *span;
	LIST_HEAD(made);
	int error;

	if (rule->kind == KW_KERNEL_RULE_EXECUTE_ONLY)
		error = kw_text_stage(module, &made, refusal);
	else
		error = kw_objects_stage(rule, &policy->regions[rule->region], module, &made,
					 refusal);

	list_for_each_entry(span, &made, link) {
		span->rule = index;
		span->module = module;
		span->audit = policy->flags & KW_KERNEL_AUDIT;
		error = error ?: check_shared_pages(span, staged, refusal);
	}
	list_splice_tail(&made, staged);
	return error;
}

/*
 * A live module stays in memory without a reference: on its way out it must pass through
 * kw_rules_follow_module(), and so wait for the policy's lock.
 */
static const struct module *find_live_module(const char *name)
{
	const struct module *module;

	preempt_disable();
	module = kw_call(find_module)(name);
	if (module && READ_ONCE(module->state) != MODULE_STATE_LIVE)
		module = ERR_PTR(-EAGAIN);
	preempt_enable();
	return module;
}

int kw_rules_stage(const struct kw_kernel_policy *policy, struct list_head *staged,
		   struct kw_kernel_refusal *refusal)
{
	unsigned int i;

	for (i = 0; i < policy->rule_count; i++) {
		const char *name = policy->rules[i].module;
		const struct module *module = name[0] ? find_live_module(name) : NULL;
		int error = 0;

		if (IS_ERR(module))
			error = kw_refuse(refusal, -EAGAIN,
					  "module %s is being loaded or unloaded; try again", name);
		else if (module || !name[0])
			error = stage_rule(policy, i, module, staged, refusal);
		if (error) {
			refusal->rule = i;
			return error;
		}
	}
	return 0;
}

/* All that can fail happens now. The keys wait, since the loader has yet to set parameters. */
static int admit(const struct kw_kernel_policy *policy, const struct module *module)
{
	struct kw_kernel_refusal refusal;
	struct kw_span *span;
	LIST_HEAD(staged);
	unsigned int i;
	int error = 0;

	for (i = 0; i < policy->rule_count && !error; i++) {
		if (!strcmp(policy->rules[i].module, module->name))
			error = stage_rule(policy, i, module, &staged, &refusal);
	}
	if (error) {
		pr_err("refusing to load %s unprotected: %s\n", module->name, refusal.reason);
		kw_spans_discard(&staged);
		return error;
	}
	list_for_each_entry(span, &staged, link)
		span->waiting = true;
	kw_spans_publish(&staged);
	return 0;
}

int kw_rules_follow_module(const struct kw_kernel_policy *policy, const struct module *module,
			   enum module_state state)
{
	struct kw_span *span;

	if (state == MODULE_STATE_COMING)
		return admit(policy, module);

	list_for_each_entry(span, &kw_spans, link) {
		if (span->module != module)
			continue;
		if (state == MODULE_STATE_LIVE)
			kw_span_activate(span);
		else
			span->leaving = true;
	}
	kw_spans_sweep();
	return 0;
}

u64 kw_rules_in_force(void)
{
	const struct kw_span *span;
	u64 rules = 0;

	list_for_each_entry(span, &kw_spans, link) {
		if (span->rule >= 0 && !span->waiting)
			rules |= BIT_ULL(span->rule);
	}
	return rules;
}
