// SPDX-License-Identifier: GPL-2.0
/* Lets one instruction through a closed key, by the trap flag. */
#include <linux/irq_work.h>
#include <linux/kdebug.h>
#include <linux/uaccess.h>
#include <asm/cpu_entry_area.h>
#include <asm/debugreg.h>

#include "rights.h"
#include "step.h"

#define STEP_FLAGS (X86_EFLAGS_TF | X86_EFLAGS_IF | X86_EFLAGS_AC)

struct step {
	unsigned long ip;
	unsigned long flags;
	u32 rights;
};

/* An NMI or a machine check can arrive during a step, and need one of its own. */
struct steps {
	struct step nested[4];
	unsigned int depth;
};

static DEFINE_PER_CPU(struct steps, cpu_steps);

static void close_late(struct irq_work *work)
{
	kw_rights_reset();
}

static DEFINE_PER_CPU(struct irq_work, late_close);

static bool in_debug_trap(const struct pt_regs *regs)
{
	struct cea_exception_stacks *stacks = &get_cpu_entry_area(smp_processor_id())->estacks;

	return regs->sp >= CEA_ESTACK_BOT(stacks, DB) && regs->sp < CEA_ESTACK_TOP(stacks, DB);
}

bool kw_step(struct pt_regs *regs, u32 rights)
{
	struct steps *steps = this_cpu_ptr(&cpu_steps);
	struct step *step;

	/* A second debug trap would overwrite the first one's stack. An interrupt closes the key.
	 */
	if (in_debug_trap(regs) && kw_backend == KW_KERNEL_BACKEND_PKS) {
		kw_rights_set(rights);
		irq_work_queue(this_cpu_ptr(&late_close));
		return true;
	}
	if (in_debug_trap(regs) || steps->depth == ARRAY_SIZE(steps->nested))
		return false;

	step = &steps->nested[steps->depth++];
	/* The slot is taken before it is filled, for the sake of NMIs. */
	barrier();
	*step = (struct step){ regs->ip, regs->flags & STEP_FLAGS, kw_rights_get() };
	regs->flags = (regs->flags | X86_EFLAGS_TF) & ~X86_EFLAGS_IF;
	if (kw_backend == KW_KERNEL_BACKEND_PKK)
		regs->flags |= X86_EFLAGS_AC;
	/* If its other operand faults, that must not sleep with the key open. */
	pagefault_disable();
	kw_rights_set(rights);
	return true;
}

static void finish(struct steps *steps, struct pt_regs *regs)
{
	const struct step *step = &steps->nested[steps->depth - 1];

	kw_rights_set(step->rights);
	pagefault_enable();
	regs->flags = (regs->flags & ~STEP_FLAGS) | step->flags;
	/* And it is given up only once it has been read. */
	barrier();
	steps->depth--;
}

u32 kw_step_cancel(struct pt_regs *regs)
{
	struct steps *steps = this_cpu_ptr(&cpu_steps);
	u32 rights = kw_rights_get();

	if (steps->depth && (regs->flags & X86_EFLAGS_TF) &&
	    steps->nested[steps->depth - 1].ip == regs->ip)
		finish(steps, regs);
	return rights;
}

static int on_trap(struct notifier_block *block, unsigned long trap, void *data)
{
	struct die_args *args = data;
	struct steps *steps;
	unsigned long *dr6;

	if ((trap != DIE_DEBUG && trap != DIE_OOPS) || !args->regs || user_mode(args->regs))
		return NOTIFY_DONE;
	steps = this_cpu_ptr(&cpu_steps);

	/* A task that dies in a window or a step must not leave the CPU's keys open. */
	if (trap == DIE_OOPS) {
		steps->depth = 0;
		kw_rights_reset();
		return NOTIFY_DONE;
	}

	dr6 = (unsigned long *)args->err;
	if (!steps->depth || !(*dr6 & DR_STEP))
		return NOTIFY_DONE;
	finish(steps, args->regs);
	*dr6 &= ~DR_STEP;
	/* A hardware breakpoint may have fired on the same instruction. */
	return *dr6 & DR_TRAP_BITS ? NOTIFY_DONE : NOTIFY_STOP;
}

static struct notifier_block trap_notifier = { .notifier_call = on_trap, .priority = INT_MAX };

int kw_step_start(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(late_close, cpu) = IRQ_WORK_INIT_HARD(close_late);
	return register_die_notifier(&trap_notifier);
}

void kw_step_stop(void)
{
	unsigned int cpu;

	/* Steps keep interrupts off, so a grace period outlasts them. */
	synchronize_rcu();
	unregister_die_notifier(&trap_notifier);
	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&late_close, cpu));
}
