// SPDX-License-Identifier: GPL-2.0
/* Execute-only text, over PKS: keys govern data accesses, and not instruction fetch. */
#include <linux/bitmap.h>
#include <linux/bug.h>
#include <linux/cc_platform.h>
#include <linux/kprobes.h>
#include <linux/preempt.h>

#include "hook.h"
#include "pks.h"
#include "refusal.h"
#include "span.h"
#include "text.h"

/* The low bits of a mutex's owner are flags. */
#define MUTEX_FLAG_BITS 7UL

bool kw_text_is_being_patched(void)
{
	unsigned long owner = atomic_long_read(&kw_text_mutex->owner) & ~MUTEX_FLAG_BITS;

	return in_task() && owner == (unsigned long)current;
}

static int stage(struct kw_range pages, struct list_head *staged, struct kw_kernel_refusal *refusal)
{
	struct kw_span *span = kw_span_stage(staged, KW_SPAN_TEXT, pages, 0);

	if (!span)
		return kw_refuse(refusal, -ENOMEM, "no memory for execute-only text");
	strscpy(span->region, KW_KERNEL_TEXT_REGION, sizeof(span->region));
	span->pkey = KW_KERNEL_TEXT_PKEY;
	return 0;
}

static struct kw_range between(const char *start, const char *end)
{
	return (struct kw_range){ kw_kernel_symbol(start).start, kw_kernel_symbol(end).start };
}

/* Sets the bits, one for each page of @text, that @bytes touch. */
static void mark(unsigned long *bitmap, struct kw_range text, struct kw_range bytes)
{
	unsigned long page;

	for (page = bytes.start & PAGE_MASK; page < bytes.end; page += PAGE_SIZE) {
		if (kw_range_has(text, page))
			__set_bit((page - text.start) >> PAGE_SHIFT, bitmap);
	}
}

/* A warning's trap reads its own instruction. In the fault handler, a fault on that would recur. */
static bool mark_fault_handler(unsigned long *bitmap, struct kw_range text)
{
	const struct bug_entry *bug = NULL;
	bool found = false;

	while ((bug = kw_next_fault_bug(bug))) {
		unsigned long ip = (unsigned long)offset_to_ptr(&bug->bug_addr_disp);

		mark(bitmap, text, (struct kw_range){ ip, ip + LEN_UD2 });
		found = true;
	}
	return found;
}

static int stage_vmlinux(struct list_head *staged, struct kw_kernel_refusal *refusal)
{
	struct kw_range text = kw_range_pages(between("_stext", "_etext"));
	struct kw_range entry = between("__entry_text_start", "__entry_text_end");
	struct kw_range noinstr_text = between("__noinstr_text_start", "__noinstr_text_end");
	unsigned int pages = (text.end - text.start) >> PAGE_SHIFT;
	unsigned int first, last;
	unsigned long *readable;
	int error = 0;

	if (!text.start || !text.end || !entry.start || !entry.end || !noinstr_text.start ||
	    !noinstr_text.end)
		return kw_refuse(refusal, -EOPNOTSUPP, "this kernel's text has an unknown layout");
	readable = bitmap_zalloc(pages, GFP_KERNEL);
	if (!readable)
		return kw_refuse(refusal, -ENOMEM, "no memory for execute-only text");

	/* These run where no fault can be taken, and have data among their instructions. */
	mark(readable, text, entry);
	mark(readable, text, noinstr_text);
	if (!mark_fault_handler(readable, text))
		error = kw_refuse(refusal, -EOPNOTSUPP, "can't find this kernel's fault handler");

	for_each_clear_bitrange(first, last, readable, pages) {
		struct kw_range run = { text.start + first * PAGE_SIZE,
					text.start + last * PAGE_SIZE };

		error = error ?: stage(run, staged, refusal);
	}
	bitmap_free(readable);
	return error;
}

int kw_text_stage(const struct module *module, struct list_head *staged,
		  struct kw_kernel_refusal *refusal)
{
	struct kw_range text;

	if (cc_platform_has(CC_ATTR_GUEST_MEM_ENCRYPT))
		return kw_refuse(refusal, -EOPNOTSUPP,
				 "a confidential guest reads its own text to emulate instructions");
	if (!module)
		return stage_vmlinux(staged, refusal);
	text = kw_module_text(module);
	if (text.start == text.end)
		return kw_refuse(refusal, -ENOENT, "module %s has no text", module->name);
	return stage(text, staged, refusal);
}

static void scheduled_in(struct preempt_notifier *notifier, int cpu)
{
	kw_pks_open_text(true);
}

static void scheduled_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	kw_pks_open_text(false);
}

static struct preempt_ops follow_task = { .sched_in = scheduled_in, .sched_out = scheduled_out };

static int add_kprobe(struct kprobe *probe);
DEFINE_STATIC_CALL_NULL(kw_register_kprobe, add_kprobe);

/*
 * Placing a kprobe decodes whole functions, which is too many reads to let through one by one. It
 * sleeps, so its window follows the task.
 */
static int add_kprobe(struct kprobe *probe)
{
	struct preempt_notifier notifier;
	int error;

	preempt_notifier_init(&notifier, &follow_task);
	preempt_disable();
	preempt_notifier_register(&notifier);
	kw_pks_open_text(true);
	preempt_enable();

	error = static_call(kw_register_kprobe)(probe);

	preempt_disable();
	kw_pks_open_text(false);
	preempt_notifier_unregister(&notifier);
	preempt_enable();
	kw_hook_leave();
	return error;
}

static struct kw_hook kprobe_hook = {
	.name = "register_kprobe",
	.replacement = add_kprobe,
	KW_HOOK_ORIGINAL(kw_register_kprobe),
};

int kw_text_add_hooks(void)
{
	return kw_hook_add(&kprobe_hook);
}

int kw_text_test_hooks(void)
{
	struct kprobe nowhere = {};

	return KW_HOOK_TEST(&kprobe_hook, (long)&nowhere);
}
