/* SPDX-License-Identifier: Apache-2.0 */
/* Telling the user and the daemon. Never waits. */
#ifndef KEYWALL_RETURNS_REPORT_H
#define KEYWALL_RETURNS_REPORT_H

#include <stdint.h>

void kw_report_enrolment(void);

/*
 * "code" is the check that failed, or 0. The program can write all of the monitor's data, so none
 * of it chooses between these two: the handler does, which the kernel has held since start-up.
 */
_Noreturn void kw_report_fault(uintptr_t code, uintptr_t pointer);
/* Reports each site once. */
void kw_report_audit(uintptr_t code, uintptr_t pointer);

#endif
