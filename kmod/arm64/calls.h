/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_ARM64_CALLS_H
#define KEYWALL_ARM64_CALLS_H

#include <linux/ptrace.h>

/* Carries out the undefined instruction at the task's pc. False if it isn't a call of ours. */
bool kw_handle_call(struct pt_regs *regs);

#endif
