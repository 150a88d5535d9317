/* SPDX-License-Identifier: Apache-2.0 */
/* Telling the user and the daemon. Never waits. */
#ifndef KEYWALL_RETURNS_REPORT_H
#define KEYWALL_RETURNS_REPORT_H

#include <stdint.h>

void kw_report_enrolment(void);

/* "code" is the check that failed, or 0. Returns only in audit mode, which reports each once. */
void kw_report_failure(uintptr_t code, uintptr_t pointer);

#endif
