/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_ARM64_TRAP_H
#define KEYWALL_ARM64_TRAP_H

#include <linux/ptrace.h>

int kw_trap_start(void);
/* Returns once no task is in the module. */
void kw_trap_stop(void);

/* Enters the kernel's handler for undefined instructions, as the exception does. */
void kw_trap_raise(struct pt_regs *regs);

#endif
