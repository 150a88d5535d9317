/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/report/report.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/report/sites.h"
#include "sdk/monitor/report/tally.h"

#include <linux/prctl.h>
#include <time.h>

#define MAX_TRIES 1000
#define TOLD_AT_ONCE 20
#define QUIET_SECONDS 10
_Static_assert(sizeof(struct kw_enrolment) <= KW_PAGE, "a report lies on at most two pages");

bool kw_submit(struct kw_report_header *report, enum kw_report_type type, size_t size)
{
    *report = (struct kw_report_header){KW_REPORT_VERSION, type, (__u32)size, kw_fixed.grant->id};
    if (!kw_fixed.hooks) {
        kw_send_datagram(report);
        return true;
    }
    long call = type == KW_REPORT_EVENT ? KW_CALL_EVENT : KW_CALL_ENROL;
    long result = -EFAULT;
    /* The hooks can't wait for a page that the kernel is moving, but a read from here does. */
    for (size_t tries = 0; result == -EFAULT && tries < MAX_TRIES; tries++) {
        (void)KW_ONCE(report->size);
        (void)KW_ONCE(((const char *)report)[size - 1]);
        result = kw_syscall(SYS_prctl, KW_PRCTL, call, report);
    }
    return result == -KW_ANSWER_DONE;
}

static void announce(const struct kw_violation *violation, enum kw_outcome outcome, int error,
                     const char *format, va_list arguments)
{
    struct kw_event event = {
        .outcome = outcome,
        .cause = violation->cause,
        .error = (__u32)error,
        .address = violation->address,
        .code_offset = violation->code,
        .count = violation->count,
    };
    const struct kw_object *object = kw_object_at(violation->code);
    if (object) {
        kw_copy_text(event.code, sizeof(event.code), object->name);
        event.code_offset -= object->image.base;
    }
    if (violation->domain)
        kw_copy_text(event.domain, sizeof(event.domain), violation->domain->rule->name);
    if (violation->detail)
        kw_copy_text(event.detail, sizeof(event.detail), violation->detail);
    kw_syscall(SYS_prctl, PR_GET_NAME, event.program);
    /* The event first: a write to standard error can block. */
    kw_submit(&event.header, KW_REPORT_EVENT, sizeof(event));
    if (format)
        kw_say(outcome == KW_OUTCOME_AUDIT ? " (audit only) " : " ", format, arguments, event.code,
               event.code_offset);
}

/* A confined library can go on to cause any number of these. */
static void announce_denial(const struct kw_violation *violation, int error, const char *format,
                            va_list arguments)
{
    static KW_PLAIN struct flood {
        uint64_t count, told;
        long second;
    } floods[KW_MAX_DOMAINS];
    struct kw_violation counted = *violation;
    if (kw_is_confined(violation->domain)) {
        struct flood *flood = &floods[violation->domain->number];
        struct timespec now = {0};
        uint64_t count = __atomic_add_fetch(&flood->count, 1, __ATOMIC_RELAXED);
        kw_syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
        if (count > TOLD_AT_ONCE && now.tv_sec - KW_ONCE(flood->second) < QUIET_SECONDS)
            return;
        flood->second = now.tv_sec;
        uint64_t told = __atomic_exchange_n(&flood->told, count, __ATOMIC_RELAXED);
        if (count > TOLD_AT_ONCE && count > told + 1) {
            counted.count = count - told;
            kw_warn("had %lu more violations in domain \"%s\"", count - told - 1,
                    violation->domain->rule->name);
        }
    }
    announce(&counted, KW_OUTCOME_DENIAL, error, format, arguments);
}

void kw_announce(const struct kw_violation *violation, bool is_fatal, const char *format,
                 va_list arguments)
{
    if (is_fatal)
        announce(violation, KW_OUTCOME_FAULT, 0, format, arguments);
    else
        announce_denial(violation, ENOTRECOVERABLE, format, arguments);
}

void kw_crash(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kw_say(": ", format, arguments, NULL, 0);
    va_end(arguments);
    kw_die(SIGABRT, false);
}

void kw_fault(const struct kw_violation *violation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    announce(violation, KW_OUTCOME_FAULT, 0, format, arguments);
    va_end(arguments);
    kw_die(SIGSEGV, false);
}

static void announce_audit(const struct kw_violation *violation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    announce(violation, KW_OUTCOME_AUDIT, 0, format, arguments);
    va_end(arguments);
}

static bool is_power_of_ten(uint64_t count)
{
    while (count && count % 10 == 0)
        count /= 10;
    return count == 1;
}

/* Audit mode: counts the violation, and returns whether it is the first at its site. */
static bool is_news(const struct kw_violation *violation)
{
    if (kw_tally_violation(violation))
        return false;
    struct kw_violation counted = *violation;
    counted.count = kw_site_count(violation);
    if (counted.count > 1 && is_power_of_ten(counted.count))
        announce_audit(&counted, NULL);
    return counted.count == 1;
}

void kw_audit_finish(void)
{
    for (size_t i = 0; kw_granted(KW_GRANT_AUDIT) && i < KW_SITES; i++) {
        struct kw_violation site = kw_site(i);
        if (site.count > 1)
            announce_audit(&site, "had %lu violations in all", site.count);
    }
}

void kw_violate(const struct kw_violation *violation, const char *format, ...)
{
    bool audit = kw_granted(KW_GRANT_AUDIT);
    va_list arguments;
    va_start(arguments, format);
    if (!audit || is_news(violation))
        announce(violation, audit ? KW_OUTCOME_AUDIT : KW_OUTCOME_FAULT, 0, format, arguments);
    va_end(arguments);
    if (!audit)
        kw_die(SIGSEGV, false);
}

void kw_gate_fault(const struct kw_domain *domain, const char *what)
{
    kw_fault(&(struct kw_violation){.cause = KW_CAUSE_GATE, .domain = domain, .detail = what},
             "%s in domain \"%s\"", what, domain->rule->name);
}

void kw_gate_misused(void)
{
    kw_fault(&(struct kw_violation){.cause = KW_CAUSE_GATE, .detail = "misused a gate"},
             "misused a gate");
}

long kw_deny(const struct kw_violation *violation, int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    announce_denial(violation, error, format, arguments);
    va_end(arguments);
    return -error;
}

long kw_forbid(const struct kw_violation *violation, int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool audit = kw_granted(KW_GRANT_AUDIT);
    if (!audit)
        announce_denial(violation, error, format, arguments);
    else if (is_news(violation))
        announce(violation, KW_OUTCOME_AUDIT, error, format, arguments);
    va_end(arguments);
    return audit ? 0 : -error;
}
