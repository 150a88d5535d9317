// SPDX-License-Identifier: GPL-2.0
/* Hooks by ftrace. Unlike kprobes, permanent ftrace hooks can't be switched off from outside. */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/rcupdate.h>

#include "hook.h"
#include "kernel.h"

static struct kw_hook *hooks[12] __ro_after_init;
static unsigned int hook_count __ro_after_init;
static bool started;
static atomic_t calls_in_progress;

static struct task_struct *tester;
static const struct kw_hook *under_test;
static bool fired;

static void divert(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		   struct ftrace_regs *ftrace_regs)
{
	struct pt_regs *regs = ftrace_get_regs(ftrace_regs);
	unsigned int i;

	for (i = 0; i < hook_count; i++) {
		const struct kw_hook *hook = hooks[i];

		if (hook->site != ip)
			continue;
		if (unlikely(READ_ONCE(tester) == current) && hook == under_test)
			WRITE_ONCE(fired, true);
		if (!hook->wants || hook->wants(regs)) {
			atomic_inc(&calls_in_progress);
			regs->ip = (unsigned long)hook->replacement;
		}
		return;
	}
}

static struct ftrace_ops ops = {
	.func = divert,
	.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_IPMODIFY | FTRACE_OPS_FL_PERMANENT,
};

void kw_hook_leave(void)
{
	atomic_dec(&calls_in_progress);
}

int kw_hook_add(struct kw_hook *hook)
{
	int error;

	if (WARN_ON(hook_count == ARRAY_SIZE(hooks)))
		return -ENOSPC;
	hook->entry = kw_kernel_symbol(hook->name).start;
	if (!hook->entry)
		return -EOPNOTSUPP;
	hook->site = kw_call(ftrace_location)(hook->entry);
	error = hook->site ? ftrace_set_filter_ip(&ops, hook->site, 0, 0) : -EOPNOTSUPP;
	if (error) {
		pr_err("unknown kernel: ftrace can't hook %s (error %d)\n", hook->name, error);
		return error;
	}
	if (hook->original_key)
		__static_call_update(hook->original_key, hook->original_trampoline,
				     (void *)(hook->site + MCOUNT_INSN_SIZE));
	hooks[hook_count++] = hook;
	return 0;
}

int kw_hooks_start(void)
{
	int error = register_ftrace_function(&ops);

	if (error)
		pr_err("can't start the hooks (error %d): is kernel.ftrace_enabled 0, or does a live patch replace a hooked function?\n",
		       error);
	started = !error;
	return error;
}

void kw_hooks_stop(void)
{
	if (started) {
		unregister_ftrace_function(&ops);
		while (atomic_read(&calls_in_progress))
			msleep(20);
		/* The last few instructions of a replacement come after its kw_hook_leave(). */
		synchronize_rcu_tasks();
	}
	ftrace_free_filter(&ops);
}

typedef long tested_fn(long first, long second, long third, long fourth, long fifth);
DEFINE_STATIC_CALL_NULL(kw_tested, tested_fn);

int kw_hook_test(const struct kw_hook *hook, const struct kw_arguments *arguments)
{
	const long *values = arguments->values;

	static_call_update(kw_tested, (tested_fn *)hook->entry);
	under_test = hook;
	WRITE_ONCE(fired, false);
	WRITE_ONCE(tester, current);
	static_call(kw_tested)(values[0], values[1], values[2], values[3], values[4]);
	WRITE_ONCE(tester, NULL);
	if (READ_ONCE(fired))
		return 0;
	pr_err("unknown kernel: the hook on %s doesn't fire\n", hook->name);
	return -EOPNOTSUPP;
}
