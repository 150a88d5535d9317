/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_VIOLATION_H
#define KEYWALL_VIOLATION_H

#include "event.h"
#include "instruction.h"

void kw_violations_init(void);

/*
 * Reports a forbidden access, and sees that it has no effect. Returns false if the kernel's own
 * fault handling must finish the job, by an exception fixup or by an oops.
 */
bool kw_violation_stop(struct kw_incident *incident, const struct kw_instruction *instruction,
		       struct pt_regs *regs);

/* Waits for kills that are on their way. */
void kw_violations_flush(void);

#endif
