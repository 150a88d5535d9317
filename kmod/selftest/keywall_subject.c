// SPDX-License-Identifier: GPL-2.0
/*
 * A module that knows nothing of Keywall, for tests to protect. It also counts keyed pages by
 * itself, so that they can be counted once keywall.ko has gone. For test guests only.
 *
 * In /sys/kernel/debug/keywall_subject:
 *   note          its own variable, copied straight to and from user memory
 *   note_address  where that is
 *   margin_address  a variable that nothing uses
 *   text_address  one of its functions
 *   keyed_pages   the kernel's pages, aliases included, whose entries have a key
 */
#include <linux/debugfs.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#define ENTRIES 512

/* Placed in this order, so that the note has a neighbour just below it. */
static char subject_margin[64] __used __aligned(128) __attribute__((no_reorder)) = "margin";
static char subject_note[64] __aligned(64) __attribute__((no_reorder)) = "first note";
static u64 subject_reads;
static struct dentry *directory;

static ssize_t read_note(struct file *file, char __user *to, size_t size, loff_t *position)
{
	ssize_t got =
		simple_read_from_buffer(to, size, position, subject_note, sizeof(subject_note));

	WRITE_ONCE(subject_reads, READ_ONCE(subject_reads) + 1);
	return got;
}

static ssize_t write_note(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	ssize_t written;

	memset(subject_note, 0, sizeof(subject_note));
	written = simple_write_to_buffer(subject_note, sizeof(subject_note), position, from, size);
	/* Not a tail call, which would take this module off the stack. */
	barrier();
	return written;
}

static const struct file_operations note_file = {
	.owner = THIS_MODULE,
	.read = read_note,
	.write = write_note,
};

/* Level 0 is the last. */
static u64 count_keyed(const u64 *table, unsigned int first, unsigned int level)
{
	u64 pages = 0;
	unsigned int i;

	for (i = first; i < ENTRIES; i++) {
		u64 entry = READ_ONCE(table[i]);

		if (!level || (entry & _PAGE_PSE))
			pages += entry & _PAGE_PKEY_MASK ? 1ULL << (9 * level) : 0;
		else if (entry & _PAGE_PRESENT)
			pages += count_keyed(__va(entry & PTE_PFN_MASK), 0, level - 1);
	}
	return pages;
}

static int get_keyed_pages(void *unused, u64 *pages)
{
	*pages = count_keyed((u64 *)current->mm->pgd, ENTRIES / 2, pgtable_l5_enabled() ? 4 : 3);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(keyed_pages_file, get_keyed_pages, NULL, "%llu\n");

static int get_address(void *address, u64 *value)
{
	*value = (unsigned long)address;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(address_file, get_address, NULL, "%llx\n");

static int __init subject_init(void)
{
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("note", 0600, directory, NULL, &note_file);
	debugfs_create_file_unsafe("note_address", 0400, directory, subject_note, &address_file);
	debugfs_create_file_unsafe("margin_address", 0400, directory, subject_margin,
				   &address_file);
	debugfs_create_file_unsafe("text_address", 0400, directory, read_note, &address_file);
	debugfs_create_file_unsafe("keyed_pages", 0400, directory, NULL, &keyed_pages_file);
	return 0;
}

static void __exit subject_exit(void)
{
	debugfs_remove(directory);
}

module_init(subject_init);
module_exit(subject_exit);

MODULE_DESCRIPTION("A module for Keywall's tests to protect");
MODULE_LICENSE("GPL");
