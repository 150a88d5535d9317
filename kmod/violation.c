// SPDX-License-Identifier: GPL-2.0
/*
 * What becomes of a forbidden access.
 *
 * An oops would leave the code's locks held, and in an interrupt it would panic. So the instruction
 * is skipped, the code runs on, and the task dies before it is back in user mode.
 */
#include <linux/bitfield.h>
#include <linux/irq_work.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/uaccess.h>
#include <asm/extable.h>

#include "violation.h"

/* Code that retries until its access works would never end. After so many tries, it oopses. */
#define MAX_RETRIES 100000

struct retries {
	unsigned long ip;
	unsigned long address;
	unsigned long time;
	unsigned int count;
};

static DEFINE_PER_CPU(struct retries, cpu_retries);
static DEFINE_PER_CPU(struct task_struct *, condemned);

static void kill_condemned(struct irq_work *work)
{
	struct task_struct *task = this_cpu_xchg(condemned, NULL);

	if (task) {
		send_sig(SIGKILL, task, 1);
		put_task_struct(task);
	}
}

static DEFINE_PER_CPU(struct irq_work, kill_work);

/* The loader doesn't relocate a module's per-CPU data, so that can't hold a function's address. */
void kw_violations_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(kill_work, cpu) = IRQ_WORK_INIT_HARD(kill_condemned);
}

static void kill_current(unsigned long flags)
{
	/* Code that had interrupts off may hold the locks that a signal takes. */
	if (flags & X86_EFLAGS_IF) {
		send_sig(SIGKILL, current, 1);
	} else if (!this_cpu_read(condemned)) {
		this_cpu_write(condemned, get_task_struct(current));
		irq_work_queue(this_cpu_ptr(&kill_work));
	}
}

static bool is_stuck(const struct kw_incident *incident)
{
	struct retries *retries = this_cpu_ptr(&cpu_retries);

	if (retries->ip != incident->ip || retries->address != incident->address ||
	    time_after(jiffies, retries->time + 1))
		*retries = (struct retries){ .ip = incident->ip, .address = incident->address };
	retries->time = jiffies;
	return ++retries->count > MAX_RETRIES;
}

static bool is_probe(const struct exception_table_entry *fixup)
{
	return fixup && (pagefault_disabled() || !in_task() ||
			 FIELD_GET(EX_DATA_TYPE_MASK, fixup->data) == EX_TYPE_BPF);
}

static enum kw_kernel_outcome outcome_of(const struct exception_table_entry *fixup)
{
	/* A probe, such as a BPF program's, expects to fail, and runs in whichever task is there.
	 */
	if (is_probe(fixup))
		return KW_KERNEL_DENIED;
	if (!in_task() || (current->flags & PF_KTHREAD) || is_global_init(current))
		return KW_KERNEL_BLOCKED;
	return KW_KERNEL_KILLED;
}

bool kw_violation_stop(struct kw_incident *incident, const struct kw_instruction *instruction,
		       struct pt_regs *regs)
{
	const struct exception_table_entry *fixup = kw_call(search_exception_tables)(regs->ip);

	/* Reading a string by words overshoots into the next page, and takes zeros for it. */
	if (fixup && FIELD_GET(EX_DATA_TYPE_MASK, fixup->data) == EX_TYPE_ZEROPAD &&
	    PAGE_ALIGNED(incident->address))
		return false;

	incident->outcome = outcome_of(fixup);
	kw_event_report(incident);
	if (incident->outcome == KW_KERNEL_KILLED)
		kill_current(regs->flags);
	if (fixup || instruction->steers || is_stuck(incident))
		return false;
	regs->ip += instruction->length;
	return true;
}

void kw_violations_flush(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&kill_work, cpu));
}
