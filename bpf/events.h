/* SPDX-License-Identifier: GPL-2.0 */
/* Verdicts and their events. No verdict depends on whether its event found room. */
#ifndef KEYWALL_BPF_EVENTS_H
#define KEYWALL_BPF_EVENTS_H

#include "bpf/state.h"

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << 20);
} kw_events __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} kw_lost __weak SEC(".maps");

struct violation {
    enum kw_cause cause;
    int error; /* The errno of a denial; 0 to kill the current process instead. */
    __u64 address;
    const void *detail; /* A string in kernel memory. */
    const void *domain; /* Likewise, or NULL. */
};

/* The caller fills the event, then passes it to submit_event(). */
static __always_inline struct kw_hook_event *reserve_event(void)
{
    struct kw_hook_event *record = bpf_ringbuf_reserve(&kw_events, sizeof(*record), 0);

    if (!record) {
        const __u32 first = 0;
        __u64 *lost = bpf_map_lookup_elem(&kw_lost, &first);

        if (lost)
            __sync_fetch_and_add(lost, 1);
    }
    return record;
}

static __always_inline void submit_event(struct kw_hook_event *record, __u64 grant_id)
{
    record->boot_nanos = bpf_ktime_get_boot_ns();
    record->pid = bpf_get_current_pid_tgid() >> 32;
    record->uid = (__u32)bpf_get_current_uid_gid();
    record->event.header = (struct kw_report_header){
        .version = KW_REPORT_VERSION,
        .type = KW_REPORT_EVENT,
        .size = sizeof(record->event),
        .grant_id = grant_id,
    };
    bpf_get_current_comm(record->event.program, sizeof(record->event.program));
    bpf_ringbuf_submit(record, 0);
}

static __noinline void report(const struct kw_standing *standing, const struct violation *what)
{
    struct kw_hook_event *record = reserve_event();

    if (!record)
        return;
    __builtin_memset(&record->event, 0, sizeof(record->event));
    if (what->cause == KW_CAUSE_EXPOSED_KEY) {
        record->event.outcome = KW_OUTCOME_EXPOSURE;
    } else if (standing->grant_flags & KW_GRANT_AUDIT) {
        record->event.outcome = KW_OUTCOME_AUDIT;
    } else {
        record->event.outcome = what->error ? KW_OUTCOME_DENIAL : KW_OUTCOME_KILL;
        record->event.error = what->error;
    }
    record->event.cause = what->cause;
    record->event.address = what->address;
    bpf_probe_read_kernel_str(record->event.detail, sizeof(record->event.detail), what->detail);
    bpf_probe_read_kernel_str(record->event.domain, sizeof(record->event.domain), what->domain);
    submit_event(record, standing->grant_id);
}

/* True if the task only poses as a protected one. The objection is then counted. */
static __always_inline bool objects_in_trial(const struct kw_standing *standing)
{
    if (!(standing->grant_flags & KW_RULE_ON_TRIAL))
        return false;
    kw_trial.objections++;
    return true;
}

/*
 * Ends a violation by the current task, and returns the hook's answer. A missing monitor, and
 * anything in audit mode, would recur at every mapping: those are reported once.
 */
static __always_inline int refuse(struct kw_standing *standing, struct violation what)
{
    const bool audit = standing->grant_flags & KW_GRANT_AUDIT;
    const __u32 bit = 1U << what.cause;

    if (objects_in_trial(standing))
        return 0;
    if (!(standing->reported & bit) || (!audit && what.cause != KW_CAUSE_NO_MONITOR))
        report(standing, &what);
    standing->reported |= bit;
    if (audit)
        return 0;
    if (!what.error)
        bpf_send_signal(SIGKILL);
    return -what.error;
}

static __always_inline int deny(struct kw_standing *standing, enum kw_cause cause,
                                const void *detail)
{
    return refuse(standing, (struct violation){.cause = cause, .error = EPERM, .detail = detail});
}

static __always_inline void kill_process(struct kw_standing *standing, enum kw_cause cause,
                                         const void *detail)
{
    refuse(standing, (struct violation){.cause = cause, .detail = detail});
}

#endif
