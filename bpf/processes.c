// SPDX-License-Identifier: GPL-2.0
/* Lists the processes that are under a grant. The tasks themselves are the only record. */
#include "bpf/state.h"

SEC("iter/task")
int kw_list(struct bpf_iter__task *context)
{
    struct seq_file *output = context->meta->seq;
    struct task_struct *task = context->task;
    const struct kw_standing *standing;
    struct kw_enrolment *enrolment;
    struct kw_listed_process process;

    if (!task || task->pid != task->tgid || task->signal->live.counter == 0)
        return 0;
    standing = standing_of(task);
    if (!standing)
        return 0;

    enrolment = bpf_task_storage_get(&kw_enrolments, task, NULL, 0);
    process = (struct kw_listed_process){
        .grant_id = standing->grant_id,
        .pid = task->tgid,
        .uid = task->real_cred->uid.val,
        .enrolled = enrolment ? 1 : 0,
    };
    bpf_seq_write(output, &process, sizeof(process));
    if (enrolment)
        bpf_seq_write(output, enrolment, sizeof(*enrolment));
    return 0;
}
