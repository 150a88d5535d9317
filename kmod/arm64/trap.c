// SPDX-License-Identifier: GPL-2.0
/* A permanent ftrace hook on the kernel's handler for undefined instructions in user mode. */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/percpu.h>

#include "calls.h"
#include "trap.h"

typedef void handler_fn(struct pt_regs *regs, unsigned long syndrome);
typedef unsigned long lookup_fn(const char *name);
typedef unsigned long location_fn(unsigned long ip);

static handler_fn *hooked __ro_after_init;
static handler_fn *past_the_hook __ro_after_init;

/* A task may enter on one CPU and leave on another: only the sums mean anything. */
static DEFINE_PER_CPU(unsigned long, entered);
static DEFINE_PER_CPU(unsigned long, left);

static unsigned long sum_of(unsigned long __percpu *counter)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(counter, cpu));
	return sum;
}

static void replacement(struct pt_regs *regs, unsigned long syndrome)
{
	if (!kw_handle_call(regs))
		past_the_hook(regs, syndrome);
	this_cpu_inc(left);
}

static void divert(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		   struct ftrace_regs *regs)
{
	this_cpu_inc(entered);
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
	ftrace_regs_set_instruction_pointer(regs, (unsigned long)replacement);
#else
	ftrace_get_regs(regs)->pc = (unsigned long)replacement;
#endif
}

static struct ftrace_ops ops = {
	.func = divert,
	.flags = FTRACE_OPS_FL_IPMODIFY | FTRACE_OPS_FL_PERMANENT |
		 (IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) ? 0 : FTRACE_OPS_FL_SAVE_REGS),
};

/* A kprobe that is never armed is the one exported way from a name to an address. */
static unsigned long find_site(void)
{
	struct kprobe probe = { .symbol_name = "kallsyms_lookup_name", .flags = KPROBE_FLAG_DISABLED };
	location_fn *location;
	lookup_fn *lookup;

	if (register_kprobe(&probe))
		return 0;
	lookup = (lookup_fn *)probe.addr;
	unregister_kprobe(&probe);
	hooked = (handler_fn *)(lookup("do_el0_undef") ?: lookup("do_undefinstr"));
	location = (location_fn *)lookup("ftrace_location");
	return hooked && location ? location((unsigned long)hooked) : 0;
}

int kw_trap_start(void)
{
	unsigned long site = find_site();
	int error;

	if (!site) {
		pr_err("unknown kernel: can't find its handler for undefined instructions\n");
		return -EOPNOTSUPP;
	}
	past_the_hook = (handler_fn *)(site + AARCH64_INSN_SIZE);
	error = ftrace_set_filter_ip(&ops, site, 0, 0) ?: register_ftrace_function(&ops);
	if (error) {
		pr_err("can't start the hook (error %d): is kernel.ftrace_enabled 0, or does a live patch replace %ps?\n",
		       error, hooked);
		ftrace_free_filter(&ops);
	}
	return error;
}

void kw_trap_stop(void)
{
	unregister_ftrace_function(&ops);
	while (sum_of(&left) != sum_of(&entered))
		msleep(20);
	/* The last few instructions of the replacement come after its count. */
	synchronize_rcu_tasks();
	ftrace_free_filter(&ops);
}

void kw_trap_raise(struct pt_regs *regs)
{
	hooked(regs, 0);
}

static int get_traps(char *text, const struct kernel_param *parameter)
{
	return sysfs_emit(text, "%lu\n", sum_of(&entered));
}

static int set_traps(const char *text, const struct kernel_param *parameter)
{
	return -EPERM;
}

static const struct kernel_param_ops traps_ops = { .get = get_traps, .set = set_traps };
module_param_cb(traps, &traps_ops, NULL, 0400);
MODULE_PARM_DESC(traps, "How many undefined instructions have come to the module (read-only)");
