// SPDX-License-Identifier: GPL-2.0
/*
 * The authorised way to change a protected value: its sysctl, with CAP_SYS_ADMIN in the first user
 * namespace. The kernel's handler works on a copy, which then goes in through a window.
 */
#include <linux/capability.h>
#include <linux/slab.h>
#include <linux/sysctl.h>

#include "event.h"
#include "hook.h"
#include "pages.h"
#include "policy.h"
#include "rights.h"
#include "span.h"
#include "sysctl.h"

static int write_string(const struct ctl_table *table, int write, void *buffer, size_t *length,
			loff_t *position);
DEFINE_STATIC_CALL_NULL(kw_proc_dostring, write_string);

static struct kw_hook hook;

/* Only a table that describes exactly a vetted symbol gets a window. */
static const struct kw_span *span_of(const struct ctl_table *table)
{
	unsigned long start = (unsigned long)table->data;
	const struct kw_span *span;

	list_for_each_entry(span, &kw_spans, link) {
		if (span->kind == KW_SPAN_OBJECTS && !span->module &&
		    span->objects[0].start == start &&
		    span->objects[0].end == start + table->maxlen)
			return span;
	}
	return NULL;
}

static int change(const struct kw_span *span, const struct ctl_table *table, void *buffer,
		  size_t *length, loff_t *position)
{
	struct ctl_table copy = *table;
	struct kw_window window;
	int error;

	copy.data = kmemdup(table->data, table->maxlen, GFP_KERNEL);
	if (!copy.data)
		return -ENOMEM;
	error = static_call(kw_proc_dostring)(&copy, true, buffer, length, position);
	if (!error) {
		kw_window_open_pkey(&window, span->pkey, true);
		memcpy(table->data, copy.data, table->maxlen);
		kw_window_close(&window);
	}
	kfree(copy.data);
	return error;
}

static int write_string(const struct ctl_table *table, int write, void *buffer, size_t *length,
			loff_t *position)
{
	struct kw_incident incident = {
		.address = (unsigned long)table->data,
		.target = (unsigned long)table->data,
		.ip = hook.entry,
		.caller = _RET_IP_,
		.write = true,
	};
	int error = -EPERM;

	mutex_lock(&kw_policy_lock);
	incident.span = span_of(table);
	if (!incident.span) {
		mutex_unlock(&kw_policy_lock);
		error = static_call(kw_proc_dostring)(table, write, buffer, length, position);
		goto out;
	}
	if (capable(CAP_SYS_ADMIN))
		incident.outcome = KW_KERNEL_CHANGED;
	else
		incident.outcome = incident.span->audit ? KW_KERNEL_AUDITED : KW_KERNEL_DENIED;
	if (incident.outcome != KW_KERNEL_DENIED)
		error = change(incident.span, table, buffer, length, position);
	if (!error || incident.outcome == KW_KERNEL_DENIED)
		kw_event_report(&incident);
	mutex_unlock(&kw_policy_lock);
out:
	kw_hook_leave();
	return error;
}

static bool writes_keyed_page(const struct pt_regs *arguments)
{
	const struct ctl_table *table = (const struct ctl_table *)arguments->di;

	return (int)arguments->si && kw_page_pkey((unsigned long)table->data);
}

static struct kw_hook hook = {
	.name = "proc_dostring",
	.replacement = write_string,
	.wants = writes_keyed_page,
	KW_HOOK_ORIGINAL(kw_proc_dostring),
};

int kw_sysctl_add_hooks(void)
{
	return kw_hook_add(&hook);
}

int kw_sysctl_test_hooks(void)
{
	struct ctl_table empty = {};
	loff_t position = 0;
	size_t length = 0;

	return KW_HOOK_TEST(&hook, (long)&empty, false, 0, (long)&length, (long)&position);
}
