// SPDX-License-Identifier: GPL-2.0
/*
 * Makes, on request, the stray accesses that a kernel bug would. For test guests only.
 *
 * In /sys/kernel/debug/keywall_selftest:
 *   access   takes "OPERATION CONTEXT ROUTE ADDRESS VALUE"; see the tables below
 *   value    what the last access read; it outlives a task that was killed for it
 *   secret   the address of eight bytes in the region "selftest" or, without one, in plain memory
 */
#include <keywall/region.h>
#include <linux/debugfs.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

enum operation {
	READ_WORD,
	WRITE_WORD,
	FILL,
	PROBE,
	COPY_OUT,
	GET,
	SET,
	SET_IN_READ_WINDOW,
	WARN_NOW
};
enum context { PROCESS, IRQS_OFF, INTERRUPT, WORKER };
enum route { ADDRESS, ALIAS };

static const char *const operations[] = { "read",     "write", "fill", "probe",
					  "copy-out", "get",   "set",  "set-in-read-window",
					  "warn" };
static const char *const contexts[] = { "process", "irqs-off", "interrupt", "worker" };
static const char *const routes[] = { "address", "alias" };

static struct kw_region *region;
static struct dentry *directory;
static u64 secret;

/* The request in hand, under the lock. */
static DEFINE_MUTEX(lock);
static enum operation operation;
static u64 *target;
static u64 operand;
static u64 value;

static void in_window(enum kw_window_access access, u64 *to, const u64 *from)
{
	struct kw_window window;

	if (region)
		kw_window_open(&window, region, access);
	WRITE_ONCE(*to, READ_ONCE(*from));
	if (region)
		kw_window_close(&window);
}

static noinline void stray_access(void)
{
	unsigned long count = operand;
	void *cursor = target;
	u64 word = 0;

	switch (operation) {
	case READ_WORD:
		/* The register stays zero if the load is skipped. */
		asm volatile("movq %1, %0" : "+r"(word) : "m"(*target));
		value = word;
		break;
	case WRITE_WORD:
		WRITE_ONCE(*target, operand);
		break;
	case FILL:
		asm volatile("rep stosb" : "+D"(cursor), "+c"(count) : "a"('x') : "memory");
		break;
	case PROBE:
		if (!copy_from_kernel_nofault(&word, target, sizeof(word)))
			value = word;
		break;
	case COPY_OUT:
		/* The operand is the caller's buffer. */
		value = raw_copy_to_user(u64_to_user_ptr(operand), target, sizeof(word));
		break;
	case GET:
		in_window(KW_WINDOW_READ, &value, target);
		break;
	case SET:
		in_window(KW_WINDOW_WRITE, target, &operand);
		break;
	case SET_IN_READ_WINDOW:
		in_window(KW_WINDOW_READ, target, &operand);
		break;
	case WARN_NOW:
		WARN(true, "a warning on request\n");
		break;
	}
}

static void from_interrupt(struct irq_work *work)
{
	stray_access();
}

static void from_worker(struct work_struct *work)
{
	stray_access();
}

static struct irq_work interrupt = IRQ_WORK_INIT_HARD(from_interrupt);
static DECLARE_WORK(worker, from_worker);

static void run_in(enum context context)
{
	switch (context) {
	case PROCESS:
		stray_access();
		break;
	case IRQS_OFF:
		local_irq_disable();
		stray_access();
		local_irq_enable();
		break;
	case INTERRUPT:
		irq_work_queue(&interrupt);
		irq_work_sync(&interrupt);
		break;
	case WORKER:
		schedule_work(&worker);
		flush_work(&worker);
		break;
	}
}

static ssize_t write_access(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	char line[128] = "", what[24], where[24], how[24];
	int chosen, context, route;
	u64 address, argument;

	if (size >= sizeof(line) || copy_from_user(line, from, size) ||
	    sscanf(line, "%23s %23s %23s %llx %llx", what, where, how, &address, &argument) != 5)
		return -EINVAL;
	chosen = match_string(operations, ARRAY_SIZE(operations), what);
	context = match_string(contexts, ARRAY_SIZE(contexts), where);
	route = match_string(routes, ARRAY_SIZE(routes), how);
	if (chosen < 0 || context < 0 || route < 0)
		return -EINVAL;
	if (chosen == COPY_OUT &&
	    (context != PROCESS || !access_ok(u64_to_user_ptr(argument), sizeof(u64))))
		return -EINVAL;

	mutex_lock(&lock);
	operation = chosen;
	target = route == ALIAS ? __va(slow_virt_to_phys((void *)address)) : (void *)address;
	operand = argument;
	value = 0;
	run_in(context);
	mutex_unlock(&lock);
	return size;
}

static const struct file_operations access_file = { .owner = THIS_MODULE, .write = write_access };

/* The allocator's promises: zeroed memory, again after a free, and nothing past max-size. */
static bool allocator_works(void)
{
	u64 *first = kw_region_alloc(region, sizeof(u64));
	u64 word = ~0ULL;

	if (!first || kw_region_alloc(region, SIZE_MAX) || kw_region_alloc(region, 0))
		return false;
	in_window(KW_WINDOW_WRITE, first, &word);
	kw_region_free(region, first, sizeof(u64));
	if (kw_region_alloc(region, sizeof(u64)) != first)
		return false;
	in_window(KW_WINDOW_READ, &word, first);
	/* This one is left for kw_region_put() to free. */
	return !word;
}

static int __init selftest_init(void)
{
	region = kw_region_get("selftest");
	if (region == ERR_PTR(-ENOENT))
		region = NULL;
	if (IS_ERR(region))
		return PTR_ERR(region);
	if (region && !allocator_works()) {
		kw_region_put(region);
		return -EBADE;
	}
	secret = (u64)(region ? kw_region_alloc(region, sizeof(u64)) : vzalloc(PAGE_SIZE));
	if (!secret) {
		if (region)
			kw_region_put(region);
		return -ENOMEM;
	}

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("access", 0200, directory, NULL, &access_file);
	debugfs_create_x64("value", 0400, directory, &value);
	debugfs_create_x64("secret", 0400, directory, &secret);
	return 0;
}

static void __exit selftest_exit(void)
{
	debugfs_remove(directory);
	if (region)
		kw_region_put(region);
	else
		vfree((void *)secret);
}

module_init(selftest_init);
module_exit(selftest_exit);

MODULE_DESCRIPTION("Stray accesses for Keywall's tests");
MODULE_LICENSE("GPL");
