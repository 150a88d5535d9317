// SPDX-License-Identifier: GPL-2.0
/* /dev/keywall. The policy outlives whoever applied it. */
#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device.h"
#include "event.h"
#include "policy.h"

static long apply(struct kw_kernel_apply __user *from)
{
	struct kw_kernel_apply *request = vmemdup_user(from, sizeof(*request));
	int error;

	if (IS_ERR(request))
		return PTR_ERR(request);
	error = kw_policy_apply(&request->policy, &request->refusal);
	if (error && copy_to_user(&from->refusal, &request->refusal, sizeof(request->refusal)))
		error = -EFAULT;
	kvfree(request);
	return error;
}

static long get_state(struct kw_kernel_state __user *to)
{
	struct kw_kernel_state *state = kvzalloc(sizeof(*state), GFP_KERNEL);
	int error;

	if (!state)
		return -ENOMEM;
	kw_policy_describe(state);
	error = copy_to_user(to, state, sizeof(*state)) ? -EFAULT : 0;
	kvfree(state);
	return error;
}

static long device_ioctl(struct file *file, unsigned int request, unsigned long argument)
{
	/* Checked again, since a descriptor can be inherited or passed on. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;

	switch (request) {
	case KW_KERNEL_GET_VERSION:
		return KW_KERNEL_VERSION;
	case KW_KERNEL_APPLY:
		return file->f_mode & FMODE_WRITE ? apply((void __user *)argument) : -EBADF;
	case KW_KERNEL_GET_STATE:
		return get_state((void __user *)argument);
	default:
		return -ENOTTY;
	}
}

static int device_open(struct inode *inode, struct file *file)
{
	return capable(CAP_SYS_ADMIN) ? stream_open(inode, file) : -EPERM;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.read = kw_events_read,
	.poll = kw_events_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &operations,
	.mode = 0600,
};

int kw_device_start(void)
{
	return misc_register(&device);
}

void kw_device_stop(void)
{
	misc_deregister(&device);
}
