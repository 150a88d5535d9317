/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the rule for a file and a unit. */
#ifndef KEYWALL_BPF_RULES_H
#define KEYWALL_BPF_RULES_H

#include "bpf/containers.h"

struct rule_set {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1); /* The daemon sizes each set for its rules. */
    __uint(key_size, sizeof(struct kw_rule_key));
    __uint(value_size, sizeof(struct kw_hook_rule));
};

/* One slot. The daemon fills a new set aside and swaps it in, and a hook looks here only once. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 1);
    __type(key, __u32);
    __array(values, struct rule_set);
} kw_rules __weak SEC(".maps");

static __always_inline struct rule_set *current_rules(void)
{
    const __u32 first = 0;

    return bpf_map_lookup_elem(&kw_rules, &first);
}

static __always_inline struct kw_hook_rule *
find_rule(struct rule_set *rules, struct kw_rule_key *key, enum kw_hook_rule_kind kind, __u64 scope)
{
    key->kind = kind;
    key->scope = scope;
    return bpf_map_lookup_elem(rules, key);
}

/* "suffix" is a literal of at most 16 bytes. */
#define ENDS_WITH(text, length, suffix)                                                            \
    ({                                                                                             \
        union {                                                                                    \
            char bytes[16];                                                                        \
            __u64 words[2];                                                                        \
        } want = {suffix}, got = {};                                                               \
        const long size = sizeof(suffix) - 1;                                                      \
        (length) >= size && !bpf_probe_read_kernel(&got, size, (text) + (length)-size) &&          \
            got.words[0] == want.words[0] && got.words[1] == want.words[1];                        \
    })

/* Zeroes the name from "length" on. Branches here would multiply the verifier's work. */
static __always_inline void cut_name(struct kw_rule_key *key, long length)
{
    __u64 *words = (__u64 *)key->name;

    for (long i = 0; i < KW_RULE_NAME_SIZE / 8; i++) {
        long left = length - 8 * i;
        long none = left >> 63;
        long all = (7 - left) >> 63;

        barrier_var(none);
        barrier_var(all);
        words[i] &= ~none & (all | ((1ULL << (8 * (left & 7))) - 1));
    }
}

/*
 * Names the key after the file's path, as the current task sees it. A file that was replaced or
 * removed keeps the path that it had. A path too long for any rule gives the empty name.
 */
static __always_inline void name_after_file(struct kw_rule_key *key, struct file *file)
{
    long length = bpf_d_path(&file->f_path, key->name, sizeof(key->name)) - 1;

    barrier_var(length);
    if (length < 0 || length >= KW_RULE_NAME_SIZE)
        length = 0;
    else if (ENDS_WITH(key->name, length, " (deleted)"))
        length -= sizeof(" (deleted)") - 1;
    cut_name(key, length);
}

struct search {
    const char *name;
    long at;
};

static long find_at_sign(__u32 index, struct search *search)
{
    char letter = 0;

    bpf_probe_read_kernel(&letter, sizeof(letter), search->name + index);
    search->at = letter == '@' ? (long)index : -1;
    return !letter || letter == '@';
}

/* Renames the key from "a@b.service" to "a@.service". False if it names no instance. */
static __noinline __attribute__((unused)) bool name_after_template(struct kw_rule_key *key)
{
    static const char ending[] = "@.service";
    struct search search = {(const char *)as_number(key->name), -1};
    long at;

    bpf_loop(KW_RULE_NAME_MAX, find_at_sign, &search, 0);
    at = search.at;
    barrier_var(at);
    if (at < 0 || at > KW_RULE_NAME_MAX)
        return false;
    bpf_probe_read_kernel(key->name + at, sizeof(ending), ending);
    cut_name(key, at + (long)sizeof(ending));
    return true;
}

/*
 * Names the key after the current task's unit, and returns the name's length, or 0 if it has none.
 * As in systemd, that is the first cgroup from the top that is not a slice: names below it are the
 * unit's own to choose, so they must not count.
 */
static __noinline __attribute__((unused)) long name_after_unit(struct kw_rule_key *key)
{
    struct task_struct *task = current_task();
    const struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);
    const int depth = BPF_CORE_READ(cgroup, level);
    struct cgroup *const *ancestors =
        (const void *)cgroup + bpf_core_field_offset(struct cgroup, ancestors);
    const char *name = NULL;
    long length = 0;

    for (int level = 1; !name && level <= KW_MAX_CGROUP_LEVEL && level <= depth; level++) {
        const struct cgroup *ancestor = NULL;

        bpf_probe_read_kernel(&ancestor, sizeof(void *), ancestors + level);
        name = BPF_CORE_READ(ancestor, kn, name);
        length = bpf_probe_read_kernel_str(key->name, sizeof(key->name), name) - 1;
        if (ENDS_WITH(name, length, ".slice"))
            name = NULL;
    }
    if (!name)
        return 0;
    /* systemd puts this before a name that could clash with a controller's files. */
    if (key->name[0] == '_')
        length = bpf_probe_read_kernel_str(key->name, sizeof(key->name), name + 1) - 1;
    cut_name(key, length);
    return length;
}

static __always_inline bool has_root_of_init(struct task_struct *task)
{
    return BPF_CORE_READ(task, fs, root.dentry) ==
           BPF_CORE_READ(task, thread_pid, numbers[0].ns, child_reaper, fs, root.dentry);
}

/* Where the current task's rules are. */
struct scope {
    struct rule_set *programs;
    struct rule_set *policies;
    const struct kw_hook_rule *unit;
    __u64 number; /* Of the unit or the container, or 0. */
};

/* False while there are no rules. It uses the key as scratch. */
static __always_inline bool find_scope(struct scope *scope, struct kw_rule_key *key)
{
    struct task_struct *task = current_task();
    struct rule_set *inner = (struct rule_set *)&kw_inner_rules;
    bool is_service;
    long length;

    *scope = (struct scope){inner, inner, NULL, kw_container_id()};
    if (scope->number)
        return true;
    scope->policies = current_rules();
    if (!scope->policies)
        return false;
    length = name_after_unit(key);
    is_service = ENDS_WITH((const char *)as_number(key->name), length, ".service");
    /* In any other container, the host's paths name other files. A service's chroot is none. */
    if (!has_root_of_init(task) && (!is_service || BPF_CORE_READ(task, thread_pid, level)))
        return true;
    scope->programs = scope->policies;
    scope->unit = length > 0 ? find_rule(scope->programs, key, KW_RULE_UNIT, 0) : NULL;
    if (!scope->unit && is_service && name_after_template(key))
        scope->unit = find_rule(scope->programs, key, KW_RULE_UNIT, 0);
    scope->number = scope->unit ? scope->unit->number : 0;
    return true;
}

/* The rule for the program that the key is named after, under the scope's number or anywhere. */
static __always_inline struct kw_hook_rule *find_program(struct rule_set *rules,
                                                         struct kw_rule_key *key, __u64 number)
{
    struct kw_hook_rule *rule = number ? find_rule(rules, key, KW_RULE_PROGRAM, number) : NULL;

    return rule ? rule : find_rule(rules, key, KW_RULE_PROGRAM, 0);
}

/* The owner counts too: in a mount namespace of their own, users can put any file at any path. */
static __always_inline bool is_monitor(struct file *file)
{
    struct rule_set *rules = kw_container_id() ? (void *)&kw_inner_rules : current_rules();
    const struct kw_hook_rule *rule;
    struct kw_rule_key key = {};

    if (!rules)
        return false;
    name_after_file(&key, file);
    rule = find_rule(rules, &key, KW_RULE_MONITOR, 0);
    return rule && rule->number == file->f_inode->i_uid.val;
}

static __always_inline struct kw_standing standing_from(const struct kw_hook_rule *rule,
                                                        enum kw_stage stage, enum kw_origin origin)
{
    return (struct kw_standing){
        .grant_id = rule->grant_id,
        .policy_id = rule->policy_id,
        .grant_flags = rule->grant_flags,
        .stage = stage,
        .origin = origin,
    };
}

#endif
