// SPDX-License-Identifier: GPL-2.0
/*
 * A matching program that starts without the monitor ends in ld.so, whose message blames a library.
 * That message starts with argv[0], so this puts the true cause there. It decides nothing, and
 * writes only to a process that code.c is about to refuse for good. It is attached after that hook,
 * and so runs before it.
 */
#include "bpf/rules.h"

#define NOTICE "keywall: this program matches a policy, so start it by \"keywall run\""

HOOK("lsm/mmap_file", kw_name_cause, struct file *file)
{
    struct task_struct *task = current_task();
    const struct kw_standing *standing = standing_of(task);
    char text[] = NOTICE;
    __u64 room;

    if (!standing || standing->stage != KW_STAGE_PENDING || standing->origin == KW_ORIGIN_HELPER ||
        (standing->grant_flags & (KW_GRANT_AUDIT | KW_RULE_ON_TRIAL)) || !is_given(file) ||
        is_monitor(file))
        return 0;
    /* The path of the program follows the variables, and has at least its NUL. */
    room = task->mm->env_end - task->mm->arg_start;
    if (room > sizeof(text) - 1)
        room = sizeof(text) - 1;
    barrier_var(room);
    if (room > sizeof(text) - 1)
        return 0;
    bpf_probe_write_user((void *)task->mm->arg_start, text, room + 1);
    bpf_probe_write_user((void *)task->mm->arg_start + room, &text[sizeof(text) - 1], 1);
    return 0;
}
