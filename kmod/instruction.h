/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_INSTRUCTION_H
#define KEYWALL_INSTRUCTION_H

#include <linux/ptrace.h>

struct kw_instruction {
	unsigned int length;
	/* At least as many bytes as it touches, from the address that faulted upward. */
	unsigned long reach;
	/* It has two memory operands, at rsi and rdi. */
	bool copies;
	/* It pushes, pops, calls or jumps, so the code after it can't run without it. */
	bool steers;
};

/* Decodes the instruction at regs->ip. The caller has made text readable. */
bool kw_instruction_decode(struct kw_instruction *instruction, const struct pt_regs *regs);

#define KW_MAX_CALLERS 8

/* The nearest return addresses, up to the point where an interrupt or a system call began. */
unsigned int kw_instruction_callers(unsigned long *callers, struct pt_regs *regs);

#endif
