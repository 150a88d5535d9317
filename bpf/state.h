/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The maps, and how a hook finds a task's standing.
 *
 * While one daemon takes over from another, two copies of every hook run on these same maps. So
 * running a hook twice must leave the same state as running it once.
 */
#ifndef KEYWALL_BPF_STATE_H
#define KEYWALL_BPF_STATE_H

#include "bpf/hook.h"
#include "bpf/map_types.h"
#include "bpf/trial.h"

#define TASK_STORAGE(value_type)                                                                   \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_TASK_STORAGE);                                                   \
        __uint(map_flags, BPF_F_NO_PREALLOC);                                                      \
        __type(key, int);                                                                          \
        __type(value, value_type);                                                                 \
    }

/* Weak, so that the linker merges the copies from each source file. */
TASK_STORAGE(struct kw_task) kw_tasks __weak SEC(".maps");
/* On the thread group's leader, which stays until the whole process has gone. */
TASK_STORAGE(struct kw_enrolment) kw_enrolments __weak SEC(".maps");

struct kw_trial kw_trial __weak;

char licence[] __weak SEC("license") = "GPL";

static __always_inline struct task_struct *current_task(void)
{
    return bpf_get_current_task_btf();
}

/* The verifier knows nothing of a copy that a helper made. */
static __always_inline __u64 as_number(const void *pointer)
{
    __u64 copy = 0;

    bpf_probe_read_kernel(&copy, sizeof(copy), &pointer);
    return copy;
}

/*
 * For a hook's argument that may be NULL. Unless the kernel marks it so, the verifier takes it for
 * a real pointer and deletes a plain test.
 */
static __always_inline bool is_given(const void *argument)
{
    return as_number(argument) && argument;
}

/* The task that a starting daemon has asked the hooks to observe. */
static __always_inline bool is_observed(void)
{
    return bpf_get_current_task() == kw_trial.task;
}

/* Every process on the machine pays for this, and most leave at the first test. */
static __always_inline struct kw_task *record_of(struct task_struct *task)
{
    if (!task->bpf_storage)
        return NULL;
    return bpf_task_storage_get(&kw_tasks, task, NULL, 0);
}

static __always_inline struct kw_task *make_record(struct task_struct *task)
{
    return bpf_task_storage_get(&kw_tasks, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* NULL unless the task is under a grant. */
static __always_inline struct kw_standing *standing_of(struct task_struct *task)
{
    struct kw_task *record = record_of(task);

    return record && record->now.stage >= KW_STAGE_STARTING ? &record->now : NULL;
}

/* Whether the task keeps a record though it is under no grant. */
static __always_inline bool is_followed(const struct kw_standing *standing)
{
    return standing->origin == KW_ORIGIN_HELPER;
}

/* A helper that won't have the monitor goes on as if unmatched. False for any other task. */
static __always_inline bool release(struct kw_standing *standing)
{
    if (standing->origin == KW_ORIGIN_HELPER)
        standing->stage = KW_STAGE_UNMATCHED;
    return standing->origin == KW_ORIGIN_HELPER;
}

/* Only for the standing that a task has now, which starts its record. */
static __always_inline struct kw_keyed *keyed(const struct kw_standing *standing)
{
    return &((struct kw_task *)standing)->keyed;
}

/* The current task's standing, if protection keys hold its walls. */
static __always_inline struct kw_standing *keyed_standing(void)
{
    struct kw_task *record = record_of(current_task());

    return record && record->now.stage == KW_STAGE_ENROLLED && record->keyed.guards.rights
               ? &record->now
               : NULL;
}

/* The kernel reads with the caller's rights, so this succeeds only inside the monitor. */
static __always_inline bool in_monitor(const struct kw_standing *standing)
{
    char byte;

    return standing->stage == KW_STAGE_ENROLLED &&
           bpf_probe_read_user(&byte, sizeof(byte), (const void *)standing->witness) == 0;
}

/* True if the system call comes from the executable's own code, not from ld.so or a library. */
static __always_inline bool in_executable(struct task_struct *task)
{
    const struct pt_regs *registers = (const struct pt_regs *)bpf_task_pt_regs(task);
    const struct mm_struct *mm = task->mm;

    return registers->ip >= mm->start_code && registers->ip < mm->end_code;
}

#endif
