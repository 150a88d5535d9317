/* SPDX-License-Identifier: GPL-2.0 OR Apache-2.0 */
/*
 * The layout of the hooks' maps, shared with the daemon.
 *
 * Maps are pinned and pass from one daemon to the next. Any change to a layout here, or to the
 * records of sdk/abi/report.h, needs a new KW_PIN_VERSION.
 */
#ifndef KEYWALL_BPF_MAP_TYPES_H
#define KEYWALL_BPF_MAP_TYPES_H

#include <linux/capability.h>

#include "sdk/abi/report.h"

#define KW_PIN_VERSION "v1"

/* The longest path or unit name in a rule. A key also has room for d_path's " (deleted)". */
#define KW_RULE_NAME_MAX 255
#define KW_RULE_NAME_SIZE 272

/* How deep in the tree of cgroups a unit or a container may lie. */
#define KW_MAX_CGROUP_LEVEL 16
#define KW_MAX_CONTAINERS 4096
#define KW_MAX_CONTAINER_RULES (8 * KW_MAX_CONTAINERS)

enum kw_hook_rule_kind {
    KW_RULE_PROGRAM = 1, /* name: a path. scope: a unit's number, or 0 for anywhere. */
    KW_RULE_UNIT,        /* name: a unit. Has a grant only if all its programs match. */
    KW_RULE_POLICY,      /* scope: a policy's id. Gives the policy's present grant. */
    KW_RULE_MONITOR,     /* name: the monitor's path. */
    KW_RULE_KEYS, /* scope: a unit's number. Gives the policy that has the unit's TLS keys. */
};

/* Compared as bytes, so the name is padded with zeros. */
struct kw_rule_key {
    __u64 kind; /* enum kw_hook_rule_kind */
    __u64 scope;
    char name[KW_RULE_NAME_SIZE];
};

/* In grant_flags, beside the grant's own: the policy has "min-level: full". */
#define KW_RULE_NEEDS_FULL (1U << 31)
/* Likewise: it has tls-keys, so the hooks follow all that its service starts. */
#define KW_RULE_HAS_KEYS (1U << 29)

/* With any other capability, a process counts as root. */
#define KW_HARMLESS_CAPABILITIES                                                                   \
    (1ULL << CAP_NET_BIND_SERVICE | 1ULL << CAP_NET_RAW | 1ULL << CAP_NET_ADMIN |                  \
     1ULL << CAP_IPC_LOCK | 1ULL << CAP_SYS_NICE | 1ULL << CAP_SYS_RESOURCE)

struct kw_hook_rule {
    __u64 grant_id;
    __u64 policy_id; /* A hash of the policy's name: it outlasts edits to the policy. */
    __u32 grant_flags;
    __u32 number; /* Of a unit, from 1; or the uid that owns the monitor. */
};

enum kw_stage {
    KW_STAGE_UNMATCHED,
    KW_STAGE_STRAY,    /* Unmatched, but its loader has mapped a matching program. */
    KW_STAGE_STARTING, /* In execve: the kernel is mapping the program and ld.so. */
    KW_STAGE_PENDING,  /* Waits for the monitor. */
    KW_STAGE_ENROLLED,
};

/* Why a task is under its grant, which decides what its next exec keeps. */
enum kw_origin {
    KW_ORIGIN_INHERITED,
    KW_ORIGIN_PROGRAM,
    KW_ORIGIN_SCRIPT,
    /* Started by a service that has TLS keys, or in its unit. It keeps its ids when unmatched. */
    KW_ORIGIN_HELPER,
};

struct kw_standing {
    __u64 grant_id;
    __u64 policy_id;
    __u64 witness;
    __u32 grant_flags;
    __u32 reported;     /* A bit for each kw_cause that has had an event. */
    __u32 stage;        /* enum kw_stage */
    __u16 origin;       /* enum kw_origin */
    __u8 writable_code; /* The program itself has a writable, executable segment. */
    __u8 vouched_for;   /* Root chose the program and its loader, so the enrolment is true. */
};

/* What the guards know of an enrolled task. All zeros before that. */
struct kw_keyed {
    struct kw_guarded guards;
    /* The file that the monitor is inspecting in this thread, or zeros if it could still change. */
    __u64 viewed_filesystem;
    __u64 viewed_inode;
    __u64 ever_threaded;
};

/* One for each thread. Only the thread itself writes it, once it runs. */
struct kw_task {
    struct kw_standing now;
    struct kw_standing next; /* Chosen while an exec can still fail; adopted once it can't. */
    struct kw_keyed keyed;
};

struct kw_hook_event {
    __u64 boot_nanos;
    __u32 pid;
    __u32 uid;
    struct kw_event event;
};

/* The process iterator writes one of these, then a kw_enrolment if "enrolled" is set. */
struct kw_listed_process {
    __u64 grant_id;
    __u32 pid;
    __u32 uid;
    __u64 enrolled;
};

/* The daemon's own hook call, beside those of sdk/abi/hook_calls.h. */
#define KW_CALL_CANARY 0x100

#endif
