/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/report.h"

#include "sdk/abi/hook_calls.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/code/objects.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/protect.h"
#include "sdk/monitor/process/grant.h"
#include "sdk/monitor/process/levels.h"
#include "sdk/monitor/returns/shadow.h"
#include "sdk/monitor/sdk/sdk.h"
#include "sdk/monitor/signals/actions.h"
#include "sdk/monitor/signals/audit.h"
#include "sdk/monitor/signals/stacks.h"

#include <linux/prctl.h>

/* False if the hooks turned the report down. */
static bool submit(struct kw_report_header *report, enum kw_report_type type, size_t size)
{
    *report = (struct kw_report_header){KW_REPORT_VERSION, type, (__u32)size, kw_fixed.grant->id};
    if (!kw_fixed.hooks) {
        kw_send_datagram(report);
        return true;
    }
    long call = type == KW_REPORT_EVENT ? KW_CALL_EVENT : KW_CALL_ENROL;
    return kw_syscall(SYS_prctl, KW_PRCTL, call, report) == -KW_ANSWER_DONE;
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
    submit(&event.header, KW_REPORT_EVENT, sizeof(event));
    if (format)
        kw_say(outcome == KW_OUTCOME_AUDIT ? " (audit only) " : " ", format, arguments, event.code,
               event.code_offset);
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

void kw_violate(const struct kw_violation *violation, const char *format, ...)
{
    bool audit = kw_granted(KW_GRANT_AUDIT);
    va_list arguments;
    va_start(arguments, format);
    if (!audit || kw_audit_count(violation))
        announce(violation, audit ? KW_OUTCOME_AUDIT : KW_OUTCOME_FAULT, 0, format, arguments);
    va_end(arguments);
    if (!audit)
        kw_die(SIGSEGV, false);
}

static void announce_audit(const struct kw_violation *violation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    announce(violation, KW_OUTCOME_AUDIT, 0, format, arguments);
    va_end(arguments);
}

void kw_report_count(const struct kw_violation *violation, uint64_t count, bool last)
{
    struct kw_violation counted = *violation;
    counted.count = count;
    announce_audit(&counted, last ? "had %lu violations in all" : NULL, count);
}

void kw_gate_fault(const struct kw_domain *domain, const char *what)
{
    kw_fault(&(struct kw_violation){.cause = KW_CAUSE_GATE, .domain = domain, .detail = what},
             "%s in domain \"%s\"", what, domain->rule->name);
}

long kw_deny(const struct kw_violation *violation, int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    announce(violation, KW_OUTCOME_DENIAL, error, format, arguments);
    va_end(arguments);
    return -error;
}

long kw_forbid(const struct kw_violation *violation, int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool audit = kw_granted(KW_GRANT_AUDIT);
    if (!audit || kw_audit_count(violation))
        announce(violation, audit ? KW_OUTCOME_AUDIT : KW_OUTCOME_DENIAL, error, format, arguments);
    va_end(arguments);
    return audit ? 0 : -error;
}

void kw_enrol(void)
{
    struct kw_enrolment enrolment = {
        .witness = kw_domain_witness(&kw_fixed.domains[KW_MONITOR]),
        .backend = kw_fixed.pku ? KW_BACKEND_PKU : KW_BACKEND_MPROTECT,
        .domain_count = kw_fixed.domain_count,
        .guards =
            {
                .rights = kw_fixed.ours,
                .private_frames = kw_frames_are_private(),
                .confines = kw_fixed.common_pkey != 0,
                .signal_handler = kw_monitor_action(0).handler,
                .signal_restorer = kw_monitor_action(0).restorer,
                .zone_start = kw_fixed.zone.start,
                .zone_size = kw_fixed.sealed ? kw_fixed.zone.size : 0,
            },
    };
    memcpy(enrolment.policy, kw_fixed.grant->policy, sizeof(enrolment.policy));
    kw_each_domain (domain) {
        struct kw_enrolled_domain *enrolled = &enrolment.domains[domain->number];
        *enrolled = (struct kw_enrolled_domain){
            .kind = domain->rule->kind,
            .outside = domain->rule->outside,
            .pkey = domain->pkey,
            .witness = kw_domain_witness(domain),
            .denied_syscalls = domain->rule->denied_syscalls,
            .arena_start = domain->arena.start,
            .arena_size = domain->arena.size,
        };
        memcpy(enrolled->name, domain->rule->name, sizeof(enrolled->name));
        kw_describe_level(domain, enrolled);
        kw_protect_count(domain, enrolled);
        kw_strict_count(domain, enrolled);
    }
    kw_shadow_count(&enrolment);
    kw_touch_witness();
    if (!submit(&enrolment.header, KW_REPORT_ENROLMENT, sizeof(enrolment)))
        kw_refuse("the hooks refused the monitor's enrolment under policy \"%s\"",
                  kw_fixed.grant->policy);
}
