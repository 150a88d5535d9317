// SPDX-License-Identifier: GPL-2.0
/* The monitor's calls (sdk/abi/hook_calls.h), and the daemon's canary. */
#include "bpf/events.h"
#include "bpf/filters.h"
#include "sdk/abi/hook_calls.h"

/* Chosen afresh for each load, so that an earlier daemon's hooks can't answer for these. */
const volatile __u64 canary;

/* An enrolment is checked here, where the process can't change it, before it replaces the last. */
TASK_STORAGE(struct kw_enrolment) kw_drafts SEC(".maps");

static __always_inline bool has_header(const struct kw_report_header *header,
                                       enum kw_report_type type, __u32 size)
{
    return header->version == KW_REPORT_VERSION && header->type == type && header->size == size;
}

static __always_inline int accept_draft(struct task_struct *task, struct kw_standing *standing,
                                        struct kw_enrolment *draft)
{
    struct kw_enrolment *enrolment;

    if (standing->stage == KW_STAGE_ENROLLED) {
        draft->witness = standing->witness;
        draft->guards = keyed(standing)->guards;
    } else {
        draft->guards.started_filtered = !has_trusted_filters(task);
        keyed(standing)->guards = draft->guards;
    }
    if (!has_header(&draft->header, KW_REPORT_ENROLMENT, sizeof(*draft)) ||
        draft->header.grant_id != standing->grant_id || draft->domain_count > KW_MAX_DOMAINS ||
        !draft->witness)
        return -EPERM;

    enrolment = bpf_task_storage_get(&kw_enrolments, task->group_leader, NULL,
                                     BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!enrolment)
        return -ENOMEM;
    bpf_probe_read_kernel(enrolment, sizeof(*enrolment), draft);
    standing->witness = draft->witness;
    standing->stage = KW_STAGE_ENROLLED;
    return -KW_ANSWER_DONE;
}

static __always_inline int enrol(struct task_struct *task, struct kw_standing *standing,
                                 const void *argument)
{
    struct kw_enrolment *draft;
    int answer = -EFAULT;

    if (standing->stage != KW_STAGE_PENDING && !in_monitor(standing))
        return -EPERM;
    /* It has been refused a file already, and notice.c may have written over its arguments. */
    if (standing->stage == KW_STAGE_PENDING && !(standing->grant_flags & KW_GRANT_AUDIT) &&
        (standing->reported & 1U << KW_CAUSE_NO_MONITOR))
        return -EPERM;
    draft = bpf_task_storage_get(&kw_drafts, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!draft)
        return -ENOMEM;
    if (bpf_probe_read_user(draft, sizeof(*draft), argument) == 0)
        answer = accept_draft(task, standing, draft);
    bpf_task_storage_delete(&kw_drafts, task);
    return answer;
}

static __always_inline int pass_on_event(const struct kw_standing *standing, const void *argument)
{
    struct kw_hook_event *record = reserve_event();

    if (!record)
        return -KW_ANSWER_DONE;
    if (bpf_probe_read_user(&record->event, sizeof(record->event), argument) != 0) {
        bpf_ringbuf_discard(record, 0);
        return -EFAULT;
    }
    submit_event(record, standing->grant_id);
    return -KW_ANSWER_DONE;
}

static __always_inline int answer_byte(__u64 value, unsigned long byte)
{
    barrier_var(value); /* Or the compiler drops a mask that the verifier needs. */
    return byte < sizeof(value) ? -(KW_ANSWER_BYTE + (int)((value >> (8 * byte)) & 0xff)) : 0;
}

/* An answer of 0 leaves the call to the kernel, which knows no such option and says EINVAL. */
HOOK("lsm/task_prctl", kw_call, int option, unsigned long call, unsigned long argument)
{
    struct task_struct *task;
    struct kw_standing *standing;

    if (option != KW_PRCTL)
        return 0;
    if (call == KW_CALL_CANARY && argument == canary) {
        kw_trial.task = bpf_get_current_task();
        return -KW_ANSWER_DONE;
    }
    task = current_task();
    standing = standing_of(task);
    if (!standing)
        return 0;

    switch (call) {
    case KW_CALL_GRANT_ID:
        return answer_byte(standing->grant_id, argument);
    case KW_CALL_MISSING_GUARDS:
        /* Until the trials have finished, an earlier daemon's hooks answer. */
        return kw_trial.finished ? answer_byte(kw_trial.open_guards, argument) : 0;
    case KW_CALL_START_FACTS:
        return answer_byte((standing->origin == KW_ORIGIN_HELPER ? KW_STARTS_AS_HELPER : 0) |
                               (has_trusted_filters(task) ? KW_STARTS_WITH_TRUSTED_FILTERS : 0),
                           argument);
    case KW_CALL_ENROL:
        return enrol(task, standing, (const void *)argument);
    case KW_CALL_EVENT:
        return pass_on_event(standing, (const void *)argument);
    default:
        return 0;
    }
}

/* Attached only for the trials. It tells the kernel's own ENOSYS from a seccomp filter's. */
HOOK("tp_btf/sys_enter", kw_count_call)
{
    if (is_observed())
        kw_trial.calls++;
    return 0;
}
