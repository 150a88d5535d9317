/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_STEP_H
#define KEYWALL_STEP_H

#include <linux/ptrace.h>

int kw_step_start(void);
void kw_step_stop(void);

/*
 * Has the interrupted instruction run with @rights, alone and with interrupts off. The CPU's
 * present rights come back after it. Returns false if too many steps are nested.
 */
bool kw_step(struct pt_regs *regs, u32 rights);

/*
 * An instruction with two operands can fault again while it is being stepped. Ends that step, if
 * there is one, and returns the rights that the instruction faulted with.
 */
u32 kw_step_cancel(struct pt_regs *regs);

#endif
