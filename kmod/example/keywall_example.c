// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a signing key in a region. Write a message to /dev/keywall-example, and read its tag back
 * from the same descriptor. The policy must have:
 *
 *   kernel:
 *     regions:
 *       example-keys:
 *         module: keywall_example
 *
 * Given a second region, "example-returns", it keeps a shadow stack there.
 */
#include <keywall/region.h>
#include <keywall/shadow.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/uaccess.h>

KW_DEFINE_SHADOW_STACK;

static struct kw_region *region;
static siphash_key_t *key;

static ssize_t sign(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	struct kw_window window;
	char message[256];
	u64 tag;

	if (size > sizeof(message))
		return -EMSGSIZE;
	/* This may sleep, so it comes before the window. */
	if (copy_from_user(message, from, size))
		return -EFAULT;

	kw_window_open(&window, region, KW_WINDOW_READ);
	tag = siphash(message, size, key);
	kw_window_close(&window);

	file->private_data = (void *)tag;
	return size;
}

static ssize_t read_tag(struct file *file, char __user *to, size_t size, loff_t *position)
{
	u64 tag = (u64)file->private_data;
	loff_t start = 0;

	return simple_read_from_buffer(to, size, &start, &tag, sizeof(tag));
}

static int open_device(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	return stream_open(inode, file);
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = open_device,
	.write = sign,
	.read = read_tag,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "keywall-example",
	.fops = &operations,
	.mode = 0600,
};

static int __init example_init(void)
{
	struct kw_window window;
	int error = wait_for_random_bytes();

	if (error)
		return error;
	region = kw_region_get("example-keys");
	if (IS_ERR(region)) {
		pr_err("the policy gives this module no region \"example-keys\"\n");
		return PTR_ERR(region);
	}
	key = kw_region_alloc(region, sizeof(*key));
	if (!key) {
		kw_region_put(region);
		return -ENOMEM;
	}

	kw_window_open(&window, region, KW_WINDOW_WRITE);
	get_random_bytes(key, sizeof(*key));
	kw_window_close(&window);

	error = kw_shadow_start("example-returns");
	if (!error || error == -ENOENT)
		error = misc_register(&device);
	if (error) {
		kw_shadow_stop();
		kw_region_put(region);
	}
	return error;
}

static void __exit example_exit(void)
{
	misc_deregister(&device);
	kw_region_free(region, key, sizeof(*key));
	kw_region_put(region);
	kw_shadow_stop();
}

module_init(example_init);
module_exit(example_exit);

MODULE_DESCRIPTION("Example: a signing key in a Keywall region");
MODULE_LICENSE("GPL");
