/* SPDX-License-Identifier: Apache-2.0 */
/* Telling the user and the daemon. Works with any rights, and never waits. */
#ifndef KEYWALL_MONITOR_REPORT_H
#define KEYWALL_MONITOR_REPORT_H

#include "sdk/monitor/process/messages.h"
#include "sdk/monitor/state.h"

struct kw_violation {
    enum kw_cause cause;
    const struct kw_domain *domain; /* Each of these may be NULL or 0. */
    uintptr_t address;
    uintptr_t code;
    const char *detail;
    uint64_t count;
};

/* Each prints one line on standard error, as "keywall: program[pid]" and then the text. */

/* Going on would be unsafe, though no rule was broken: dies by SIGABRT. */
_Noreturn void kw_crash(const char *format, ...) KW_PRINTF(1);
/* Sends an event, and dies by SIGSEGV. The line ends with the code that is to blame. */
_Noreturn void kw_fault(const struct kw_violation *violation, const char *format, ...) KW_PRINTF(2);
_Noreturn void kw_gate_fault(const struct kw_domain *domain, const char *what);
/* As kw_fault(). In audit mode, reports the first at each site, and returns. */
void kw_violate(const struct kw_violation *violation, const char *format, ...) KW_PRINTF(2);
/* Audit mode: sends an event that says how often a site has come up. The last is also printed. */
void kw_report_count(const struct kw_violation *violation, uint64_t count, bool last);
/* As kw_deny(). In audit mode, reports as kw_violate() does, and returns 0. */
long kw_forbid(const struct kw_violation *violation, int error, const char *format, ...)
    KW_PRINTF(3);
/* Sends an event, and returns -error. */
long kw_deny(const struct kw_violation *violation, int error, const char *format, ...) KW_PRINTF(3);

/* Tells the hooks, or else the daemon, of the domains as they now stand. For the monitor only. */
void kw_enrol(void);

#endif
