/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/returns/arm64/report.h"

#include "kmod/uapi/keywall_sign.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/returns/arm64/objects.h"
#include "sdk/returns/arm64/signer.h"

#include <linux/prctl.h>

static void submit(struct kw_report_header *report, enum kw_report_type type, size_t size)
{
    *report = (struct kw_report_header){KW_REPORT_VERSION, type, (__u32)size, kw_fixed.grant->id};
    kw_send_datagram(report);
}

void kw_report_enrolment(void)
{
    struct kw_enrolment enrolment = {
        /* By this, the daemon sees that no exec has dropped the monitor since. */
        .witness = (uintptr_t)kw_fixed.grant,
        .backend = kw_signer.backend,
        .returns = KW_RETURNS_SIGN,
        .covered_functions = kw_min(kw_covered_functions(), KW_MAX_COVERED),
    };
    memcpy(enrolment.policy, kw_fixed.grant->policy, sizeof(enrolment.policy));
    submit(&enrolment.header, KW_REPORT_ENROLMENT, sizeof(enrolment));
}

/* Two threads, or two sites that collide, only cause a second report. */
static bool is_new(uintptr_t site)
{
    static uintptr_t seen[251];
    uintptr_t *entry = &seen[site % KW_COUNT(seen)];
    bool found = __atomic_load_n(entry, __ATOMIC_RELAXED) == site;
    __atomic_store_n(entry, site, __ATOMIC_RELAXED);
    return !found;
}

static void say(const struct kw_event *event, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kw_say(event->outcome == KW_OUTCOME_AUDIT ? " (audit only) " : " ", format, arguments,
           event->code, event->code_offset);
    va_end(arguments);
}

static void report_failure(enum kw_outcome outcome, uintptr_t code, uintptr_t pointer)
{
    struct kw_event event = {
        .outcome = outcome,
        .cause = KW_CAUSE_RETURN_ADDRESS,
        .address = pointer & KW_SIGN_ADDRESS_MASK,
        .code_offset = code,
        .detail = "return address",
    };
    const struct kw_loaded *object = kw_loaded_at(code);
    if (object) {
        kw_copy_text(event.code, sizeof(event.code), kw_name_of(object->map));
        event.code_offset -= object->map->l_addr;
    }
    kw_syscall(SYS_prctl, PR_GET_NAME, event.program);
    /* The event first: a write to standard error can block. */
    submit(&event.header, KW_REPORT_EVENT, sizeof(event));
    say(&event, "tried to use a changed return address");
}

void kw_report_fault(uintptr_t code, uintptr_t pointer)
{
    report_failure(KW_OUTCOME_FAULT, code, pointer);
    kw_die(SIGSEGV, false);
}

void kw_report_audit(uintptr_t code, uintptr_t pointer)
{
    if (is_new(code ? code : pointer & KW_SIGN_ADDRESS_MASK))
        report_failure(KW_OUTCOME_AUDIT, code, pointer);
}
