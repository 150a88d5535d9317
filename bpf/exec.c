// SPDX-License-Identifier: GPL-2.0
/*
 * Which grant a task is under: decided at each exec, and handed on to threads and forks.
 *
 * The first of these wins: the path of the program, or of a script's interpreter, matches; the exec
 * was given a path that a policy lists; it runs the matching file again, even renamed; the policy
 * says "children: inherit"; it is a helper. A path has its symlinks resolved and at most 255 bytes,
 * and a deleted file keeps its last. The unit is the first cgroup from the top that is not a slice.
 *
 * In a container with a policy, only that policy's programs match. Any other process with a root of
 * its own matches nothing, unless it is in a service and shares the host's process ids.
 */
#include <linux/sched.h>

#include "bpf/events.h"
#include "bpf/filters.h"
#include "bpf/privilege.h"
#include "bpf/rules.h"

/* The path of the script being executed. By the time of the decision, the kernel has let it go. */
TASK_STORAGE(struct kw_rule_key) kw_scripts SEC(".maps");

static __always_inline void note_exec_step(void)
{
    if (is_observed())
        kw_trial.exec_steps++;
}

static __always_inline bool reached_interpreter(const struct linux_binprm *bprm)
{
    return bprm->interp != bprm->filename;
}

/* Runs for the file that execve names, then once for each interpreter. */
HOOK("lsm/bprm_check_security", kw_note_script, struct linux_binprm *bprm)
{
    struct task_struct *task = current_task();
    struct kw_rule_key *script;
    const bool elf =
        bprm->buf[0] == 0x7f && bprm->buf[1] == 'E' && bprm->buf[2] == 'L' && bprm->buf[3] == 'F';

    note_exec_step();
    if (reached_interpreter(bprm))
        return 0;
    if (task->bpf_storage)
        bpf_task_storage_delete(&kw_scripts, task);
    if (elf)
        return 0;
    script = bpf_task_storage_get(&kw_scripts, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!script)
        return -ENOMEM;
    name_after_file(script, bprm->file);
    return 0;
}

/* Whether an exec that matches no rule stays under the task's policy all the same. */
static __always_inline bool keeps_policy(const struct kw_standing *standing, struct file *file)
{
    /* "#!/usr/bin/env python3" reaches the script's real interpreter by a second exec. */
    if (standing->origin == KW_ORIGIN_SCRIPT)
        return true;
    return standing->origin == KW_ORIGIN_PROGRAM &&
           BPF_CORE_READ(file, f_inode) == BPF_CORE_READ(current_task(), mm, exe_file, f_inode);
}

/* The path as execve got it. It still matches when a link has moved and the daemon hasn't yet. */
static __noinline struct kw_hook_rule *
find_spelling(struct rule_set *rules, struct kw_rule_key *key, const char *path, __u64 number)
{
    if (!has_root_of_init(current_task()))
        return NULL;
    cut_name(key, bpf_probe_read_kernel_str(key->name, sizeof(key->name), path) - 1);
    return find_program(rules, key, number);
}

/* Leaves "next" alone if the new program is unmatched. */
static __always_inline void choose(const struct linux_binprm *bprm, struct file *file,
                                   struct kw_standing *next)
{
    struct task_struct *task = current_task();
    const struct kw_task *record;
    const struct kw_standing *now;
    const struct kw_hook_rule *rule;
    struct kw_rule_key key = {};
    struct scope scope;

    if (!find_scope(&scope, &key))
        return;

    if (reached_interpreter(bprm)) {
        struct kw_rule_key *script = bpf_task_storage_get(&kw_scripts, task, NULL, 0);

        rule = script ? find_program(scope.programs, script, scope.number) : NULL;
        if (rule) {
            *next = standing_from(rule, KW_STAGE_STARTING, KW_ORIGIN_SCRIPT);
            return;
        }
    }

    name_after_file(&key, file);
    rule = find_program(scope.programs, &key, scope.number);
    if (!rule && !reached_interpreter(bprm))
        rule = find_spelling(scope.programs, &key, bprm->filename, scope.number);
    if (!rule && scope.unit && scope.unit->grant_id)
        rule = scope.unit;
    if (rule) {
        *next = standing_from(rule, KW_STAGE_STARTING, KW_ORIGIN_PROGRAM);
        next->vouched_for = rule != scope.unit && is_on_roots_mount(file);
        return;
    }

    record = record_of(task);
    now = record && (record->now.stage >= KW_STAGE_STARTING || is_followed(&record->now))
              ? &record->now
              : NULL;
    __builtin_memset(key.name, 0, sizeof(key.name));
    rule = now ? find_rule(scope.policies, &key, KW_RULE_POLICY, now->policy_id) : NULL;
    if (now && rule && keeps_policy(now, file)) {
        *next = standing_from(rule, KW_STAGE_STARTING, now->origin);
        next->vouched_for = next->origin == KW_ORIGIN_PROGRAM && now->vouched_for;
        return;
    }
    if (now && rule && !is_followed(now) && (rule->grant_flags & KW_GRANT_CHILDREN_INHERIT)) {
        *next = standing_from(rule, KW_STAGE_STARTING, KW_ORIGIN_INHERITED);
        return;
    }
    if (!rule || !(rule->grant_flags & KW_RULE_HAS_KEYS))
        rule = scope.number ? find_rule(scope.programs, &key, KW_RULE_KEYS, scope.number) : NULL;
    if (!rule)
        return;
    *next = standing_from(rule, KW_STAGE_STARTING, KW_ORIGIN_HELPER);
    next->grant_flags &= ~KW_RULE_NEEDS_FULL;
    if (!(rule->grant_flags & KW_GRANT_HELPERS))
        release(next);
}

/* In a secure exec, ld.so ignores LD_AUDIT. */
static __always_inline bool is_privileged(struct linux_binprm *bprm, const struct file *file)
{
    const unsigned mode = file->f_inode->i_mode;

    return BPF_CORE_READ_BITFIELD_PROBED(bprm, secureexec) || (mode & S_ISUID) ||
           (mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP);
}

/* Runs once, with the final ELF file, at the last point where execve can return an error. */
HOOK("lsm/bprm_creds_from_file", kw_match, struct linux_binprm *bprm, struct file *file)
{
    struct task_struct *task = current_task();
    struct kw_standing next = {};
    struct kw_task *record;

    note_exec_step();
    choose(bprm, file, &next);
    judge_filters(task, next.stage != KW_STAGE_UNMATCHED);
    if (next.stage == KW_STAGE_UNMATCHED && !is_followed(&next)) {
        record = record_of(task);
        if (record)
            record->next = next;
        return 0;
    }

    /*
     * A loader runs before the monitor, and could enrol in its place. Whoever writes the program
     * names the loader, and whoever owns the namespace decides what lies at either's path.
     */
    next.vouched_for = (next.vouched_for || is_roots_file(file->f_inode)) &&
                       is_roots_namespace(BPF_CORE_READ(task, real_cred, user_ns));

    /* Otherwise a process that is taken over could start a monitor that a filter lies to. */
    if (!has_trusted_filters(task) && record_of(task)) {
        next.vouched_for = false;
        release(&next);
    }

    if (is_privileged(bprm, file) && !release(&next) &&
        deny(&next, KW_CAUSE_NO_MONITOR, "a set-uid or otherwise privileged program"))
        return -EPERM;
    if ((bprm->unsafe & LSM_UNSAFE_PTRACE) && !may_debug_anything(task->ptracer_cred) &&
        !release(&next) && deny(&next, KW_CAUSE_KERNEL_ROUTE, "ptrace"))
        return -EPERM;

    record = make_record(task);
    if (!record)
        return -ENOMEM;
    record->next = next;
    return 0;
}

HOOK("lsm/task_fix_setuid", kw_leave_root, struct cred *wanted, const struct cred *old)
{
    if (old->euid.val == 0 && wanted->euid.val != 0)
        note_leaving_root(current_task());
    return 0;
}

HOOK("lsm/bprm_committed_creds", kw_commit)
{
    struct task_struct *task = current_task();
    struct kw_task *record;

    note_exec_step();
    if (!task->bpf_storage)
        return 0;
    bpf_task_storage_delete(&kw_scripts, task);
    bpf_task_storage_delete(&kw_enrolments, task);
    forget_root(task);
    record = record_of(task);
    if (!record)
        return 0;
    record->now = record->next;
    __builtin_memset(&record->keyed, 0, sizeof(record->keyed));
    if (record->now.stage == KW_STAGE_UNMATCHED && !is_followed(&record->now))
        bpf_task_storage_delete(&kw_tasks, task);
    return 0;
}

/*
 * The image is complete, and none of it has run. No LSM hook sees the entry point or the stack's
 * protection, but a kill here is as good as a denial: it lands before the first instruction.
 */
static __always_inline int check_image(const struct linux_binprm *bprm)
{
    struct task_struct *task = current_task();
    struct kw_standing *standing = standing_of(task);
    const char *problem = NULL;
    enum kw_cause cause = KW_CAUSE_WRITABLE_CODE;

    if (!standing || standing->stage != KW_STAGE_STARTING)
        return 0;
    standing->stage = KW_STAGE_PENDING;

    if (in_executable(task)) {
        cause = KW_CAUSE_NO_MONITOR;
        problem = "a static program";
    } else if (standing->grant_flags & KW_GRANT_WRITABLE_CODE) {
        return 0;
    } else if (BPF_CORE_READ(bprm, vma, vm_flags) & VM_EXEC) {
        problem = "an executable stack";
    } else if (standing->writable_code) {
        problem = "a writable code segment";
    }
    if (problem && !release(standing))
        kill_process(standing, cause, problem);
    return 0;
}

HOOK("tp_btf/sched_process_exec", kw_check_image, struct task_struct *task, int old_pid,
     struct linux_binprm *bprm)
{
    note_exec_step();
    return check_image(bprm);
}

/* Every exec ends here, also where the kernel has skipped the tracepoint. */
WATCH(free_bprm, kw_exec_done, struct linux_binprm *bprm)
{
    return check_image(bprm);
}

/*
 * A thread needs its signal stack from its first instruction, so only the monitor starts one. And
 * a kill must take the memory and the descriptors with it, so no other process shares them. The
 * monitor makes one exception: see sdk/monitor/gates/spawn.S.
 */
static __always_inline bool shares_too_much(unsigned long clone_flags)
{
    return clone_flags & (CLONE_VM | CLONE_FILES | CLONE_SETTLS);
}

/* A task that can't be given its parent's standing isn't born. */
HOOK("lsm/task_alloc", kw_inherit, struct task_struct *child, unsigned long clone_flags)
{
    struct task_struct *parent = current_task();
    struct kw_task *from = record_of(parent);
    struct kw_enrolment *enrolment;
    struct kw_task *to;

    if (!parent->bpf_storage)
        return 0;
    pass_on_filters(parent, child);
    if (!from || (from->now.stage == KW_STAGE_UNMATCHED && !is_followed(&from->now)))
        return 0;
    if (keyed_standing() && shares_too_much(clone_flags) && !in_monitor(&from->now)) {
        int answer = deny(&from->now, KW_CAUSE_KERNEL_ROUTE, "clone or vfork, not through libc");

        if (answer)
            return answer;
    }
    if (clone_flags & CLONE_THREAD)
        from->keyed.ever_threaded = true;
    to = make_record(child);
    if (!to)
        return -ENOMEM;
    to->now = from->now;
    to->keyed = from->keyed;
    if (clone_flags & CLONE_THREAD)
        return 0;

    /* What a script runs in a child process is a child like any other. */
    if (to->now.origin == KW_ORIGIN_SCRIPT)
        to->now.origin = KW_ORIGIN_INHERITED;
    enrolment = bpf_task_storage_get(&kw_enrolments, parent->group_leader, NULL, 0);
    if (enrolment &&
        !bpf_task_storage_get(&kw_enrolments, child, enrolment, BPF_LOCAL_STORAGE_GET_F_CREATE))
        return -ENOMEM;
    return 0;
}
