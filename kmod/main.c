// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. The module either passes every self-test or stays out. */
#include <linux/module.h>
#include <linux/preempt.h>
#include <asm/cpufeature.h>

#include "canary.h"
#include "device.h"
#include "fault.h"
#include "hook.h"
#include "pkk.h"
#include "policy.h"
#include "rights.h"
#include "split.h"
#include "step.h"
#include "sysctl.h"
#include "text.h"
#include "violation.h"
#include "warning.h"

static int check_machine(void)
{
	if (!boot_cpu_has(X86_FEATURE_OSPKE)) {
		pr_err("this CPU has no protection keys, or the kernel was booted with nopku\n");
		return -ENODEV;
	}
	if (boot_cpu_has(X86_FEATURE_XENPV)) {
		pr_err("a paravirtual Xen guest doesn't control its page tables\n");
		return -ENODEV;
	}
	return 0;
}

/* The warning comes once per boot. The canary sets it off, so the setting may go back on later. */
static int check_warning_is_safe(void)
{
	const int *setting = (const int *)kw_kernel_symbol("panic_on_warn").start;

	if (!setting)
		return -EOPNOTSUPP;
	if (READ_ONCE(*setting) && kw_backend != KW_KERNEL_BACKEND_NONE) {
		pr_err("the first key fault makes the kernel warn, and panic_on_warn is set; clear it while the module loads\n");
		return -EPERM;
	}
	return 0;
}

static int add_hooks(void)
{
	int error = kw_split_add_hooks();

	if (kw_backend != KW_KERNEL_BACKEND_NONE)
		error = error ?: kw_fault_add_hooks();
	if (kw_backend == KW_KERNEL_BACKEND_PKS)
		error = error ?: kw_sysctl_add_hooks() ?: kw_text_add_hooks();
	return error;
}

static int test_hooks(void)
{
	int error = kw_split_test_hooks();

	if (kw_backend != KW_KERNEL_BACKEND_NONE)
		error = error ?: kw_fault_test_hooks() ?: kw_canary_test();
	if (kw_backend == KW_KERNEL_BACKEND_PKS)
		error = error ?: kw_sysctl_test_hooks() ?: kw_text_test_hooks();
	return error;
}

static void stop_enforcing(void)
{
	/* A fault that was raised before its key came off must still find the hook. */
	synchronize_rcu();
	kw_hooks_stop();
	kw_warning_restore();
	kw_step_stop();
	kw_violations_flush();
	kw_events_flush();
	preempt_notifier_dec();
	kw_rights_stop();
}

static int __init keywall_init(void)
{
	int error = check_machine() ?: kw_kernel_init() ?: kw_rights_start();

	if (error)
		return error;
	preempt_notifier_inc();
	kw_violations_init();
	kw_events_flush();
	error = kw_step_start() ?: check_warning_is_safe() ?: add_hooks();
	error = error ?: kw_hooks_start() ?: test_hooks() ?: kw_policy_start();
	if (error)
		goto stop;
	if (kw_backend != KW_KERNEL_BACKEND_NONE)
		kw_warning_bypass();
	error = kw_device_start();
	if (error)
		goto stop_policy;

	if (kw_backend == KW_KERNEL_BACKEND_NONE)
		pr_info("ready, without regions: this CPU has no PKS, and PKK needs %s\n",
			kw_pkk_obstacle());
	else
		pr_info("ready, on %s\n", kw_backend == KW_KERNEL_BACKEND_PKS ? "PKS" : "PKK");
	return 0;

stop_policy:
	kw_policy_stop();
stop:
	stop_enforcing();
	return error;
}

static void __exit keywall_exit(void)
{
	kw_device_stop();
	kw_policy_stop();
	stop_enforcing();
}

module_init(keywall_init);
module_exit(keywall_exit);

MODULE_DESCRIPTION("Kernel regions and execute-only text under protection keys");
MODULE_LICENSE("GPL");
