// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for a stray write: while it is loaded, it changes the return address of the example
 * module's sign() in the middle of each call. The parameter "diverted" says whether that worked.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

static bool diverted;
module_param(diverted, bool, 0444);

static struct task_struct *signer;
static unsigned long *slot;
static void (*original)(void);

/* Entered by a return, so its last call must compile to a jump. It spoils sign()'s result. */
static void landing(void)
{
	diverted = true;
	original();
}

static int note_slot(struct kprobe *probe, struct pt_regs *regs)
{
	slot = (unsigned long *)regs->sp;
	signer = current;
	return 0;
}

static int change_slot(struct kprobe *probe, struct pt_regs *regs)
{
	if (signer != current)
		return 0;
	signer = NULL;
	original = (void *)*slot;
	*slot = (unsigned long)landing;
	return 0;
}

static struct kprobe entry = { .symbol_name = "keywall_example:sign", .pre_handler = note_slot };
static struct kprobe middle = { .symbol_name = "_copy_from_user", .pre_handler = change_slot };
static struct kprobe *probes[] = { &entry, &middle };

static int __init diverter_init(void)
{
	return register_kprobes(probes, ARRAY_SIZE(probes));
}

static void __exit diverter_exit(void)
{
	unregister_kprobes(probes, ARRAY_SIZE(probes));
}

module_init(diverter_init);
module_exit(diverter_exit);

MODULE_DESCRIPTION("Changes a return address of Keywall's example module, for tests");
MODULE_LICENSE("GPL");
