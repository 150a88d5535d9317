/* SPDX-License-Identifier: Apache-2.0 */
/* Telling the user and the daemon. Works with any rights, and never waits. */
#ifndef KEYWALL_MONITOR_REPORT_REPORT_H
#define KEYWALL_MONITOR_REPORT_REPORT_H

#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/report/violation.h"

/* Each prints one line on standard error, as "keywall: program[pid]" and then the text. */

/* Going on would be unsafe, though no rule was broken: dies by SIGABRT. */
_Noreturn void kw_crash(const char *format, ...) KW_PRINTF(1);
/* Sends an event, and dies by SIGSEGV. The line ends with the code that is to blame. */
_Noreturn void kw_fault(const struct kw_violation *violation, const char *format, ...) KW_PRINTF(2);
_Noreturn void kw_gate_fault(const struct kw_domain *domain, const char *what);
/* As kw_fault(). In audit mode, reports the first at each site, and returns. */
void kw_violate(const struct kw_violation *violation, const char *format, ...) KW_PRINTF(2);
/* As kw_deny(). In audit mode, reports as kw_violate() does, and returns 0. */
long kw_forbid(const struct kw_violation *violation, int error, const char *format, ...)
    KW_PRINTF(3);
/* Sends an event, and returns -error. */
long kw_deny(const struct kw_violation *violation, int error, const char *format, ...) KW_PRINTF(3);

/* The event and the line of kw_fault(), or else of kw_deny(). */
void kw_announce(const struct kw_violation *violation, bool is_fatal, const char *format,
                 va_list arguments) __attribute__((format(printf, 3, 0)));

/* Outside code has jumped into a gate, or handed one nonsense. */
_Noreturn void kw_gate_misused(void);

/* Audit mode, at exit: tells how often each site came up. */
void kw_audit_finish(void);

/* Fills in the header, and sends. False if the hooks turned the report down. */
bool kw_submit(struct kw_report_header *report, enum kw_report_type type, size_t size);

#endif
