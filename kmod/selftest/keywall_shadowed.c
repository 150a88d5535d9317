// SPDX-License-Identifier: GPL-2.0
/*
 * Has a shadow stack in the region "shadowed". Writing N bytes to its device makes N nested calls.
 * With "change_rbp", the last of them changes a saved frame pointer.
 */
#include <keywall/shadow.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

KW_DEFINE_SHADOW_STACK;

static bool change_rbp;
module_param(change_rbp, bool, 0644);
static unsigned int reached;

/* The compiler restores rbp for the caller from the word that this changes. */
static __attribute__((__noipa__)) void spoil_frame(void)
{
	unsigned long *saved = __builtin_frame_address(0);

	WRITE_ONCE(*saved, ~*saved);
}

static __attribute__((__noipa__)) void call_spoiler(void)
{
	spoil_frame();
	/* This function then restores rbp from a copy of its own. */
	asm volatile("" : : : "rbp");
}

static __attribute__((__noipa__)) void descend(unsigned int depth)
{
	if (depth)
		descend(depth - 1);
	else if (change_rbp)
		call_spoiler();
	WRITE_ONCE(reached, depth);
}

static ssize_t call(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	if (size > U8_MAX)
		return -E2BIG;
	descend(size);
	return size;
}

static const struct file_operations operations = { .owner = THIS_MODULE, .write = call };
static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "keywall-shadowed",
	.fops = &operations,
};

/* The kernel calls this after the module's exit function. */
static void late_call(void *unused)
{
	pr_info("keywall_shadowed: a late call found the shadow stack %s\n",
		kw_shadow_stack.entries ? "in use" : "stopped");
}

static const struct kernel_param_ops late_ops = { .set = param_set_bool, .free = late_call };
static bool late;
module_param_cb(late, &late_ops, &late, 0);

static int __init shadowed_init(void)
{
	int error = kw_shadow_start("shadowed");

	if (!error || error == -ENOENT)
		error = misc_register(&device);
	if (error)
		kw_shadow_stop();
	return error;
}

static void __exit shadowed_exit(void)
{
	misc_deregister(&device);
	kw_shadow_stop();
}

module_init(shadowed_init);
module_exit(shadowed_exit);

MODULE_DESCRIPTION("Drives a shadow stack to its limits, for tests");
MODULE_LICENSE("GPL");
