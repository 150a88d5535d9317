/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/keywall. Opening it takes CAP_SYS_ADMIN.
 *
 * read() gives whole kw_kernel_event records, and poll() says when there is one. Strings end in
 * a NUL, and unused fields are zero.
 */
#ifndef KEYWALL_UAPI_KEYWALL_H
#define KEYWALL_UAPI_KEYWALL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define KW_KERNEL_DEVICE "/dev/keywall"
#define KW_KERNEL_VERSION 1
/* The mask of reserved keys, in decimal. Anyone may read it. */
#define KW_KERNEL_RESERVED_PKEYS_FILE "/sys/module/keywall/parameters/reserved_pkeys"

#define KW_KERNEL_PKEYS 16
#define KW_KERNEL_NAME_SIZE 64
#define KW_KERNEL_SYMBOL_SIZE 96
#define KW_KERNEL_MAX_REGIONS 15
#define KW_KERNEL_MAX_RULES 64
#define KW_KERNEL_MAX_HOLDERS 64
#define KW_KERNEL_MAX_HEAP (16U << 20)
/* The supervisor key of execute-only text. No region can have it while there is any. */
#define KW_KERNEL_TEXT_PKEY 15
/* What events call execute-only text. No region can have this name. */
#define KW_KERNEL_TEXT_REGION "execute-only"

struct kw_kernel_symbol {
	char name[KW_KERNEL_NAME_SIZE];
	__u32 size;
};

/* The kernel's own objects that a region may hold. Each is a sysctl string. */
static const struct kw_kernel_symbol kw_kernel_vetted[] = {
	{ "modprobe_path", 256 },
	{ "core_pattern", 128 },
	{ "poweroff_cmd", 256 },
};

enum kw_kernel_backend { KW_KERNEL_BACKEND_NONE, KW_KERNEL_BACKEND_PKS, KW_KERNEL_BACKEND_PKK };

enum kw_kernel_flag {
	/* Report each violation and let it through. */
	KW_KERNEL_AUDIT = 1 << 0,
};

struct kw_kernel_region {
	char name[KW_KERNEL_NAME_SIZE];
	char module[KW_KERNEL_NAME_SIZE]; /* May allocate here; empty for nobody. */
	__u32 heap_size; /* In bytes; 0 exactly when there is no module. */
	__u8 pkey; /* 0 leaves the choice to the module. */
	__u8 read_only; /* Outside a window; otherwise no access. */
	__u16 unused;
};

enum kw_kernel_rule_kind {
	/* A vetted symbol or, with a module, one of that module's variables. */
	KW_KERNEL_RULE_SYMBOL = 1,
	/* All of a module's variables. */
	KW_KERNEL_RULE_MODULE_DATA,
	/* The text of a module or, without one, of vmlinux. Belongs to no region. */
	KW_KERNEL_RULE_EXECUTE_ONLY,
};

/* A rule for a module that isn't loaded takes effect when it is. */
struct kw_kernel_rule {
	__u16 kind; /* enum kw_kernel_rule_kind */
	__u16 region; /* An index. */
	char module[KW_KERNEL_NAME_SIZE];
	char symbol[KW_KERNEL_NAME_SIZE];
};

struct kw_kernel_policy {
	__u32 flags; /* enum kw_kernel_flag */
	__u16 reserved_pkeys; /* A bit for each key. */
	__u8 region_count;
	__u8 rule_count;
	struct kw_kernel_region regions[KW_KERNEL_MAX_REGIONS];
	struct kw_kernel_rule rules[KW_KERNEL_MAX_RULES];
};

struct kw_kernel_refusal {
	__s16 region; /* The index of the region at fault, or -1. */
	__s16 rule; /* The index of the rule at fault, or -1. */
	char reason[252];
};

struct kw_kernel_apply {
	struct kw_kernel_policy policy;
	struct kw_kernel_refusal refusal; /* Filled in when the call fails. */
};

/* What one key guards, and what has happened to it since its region was made. */
struct kw_kernel_key_state {
	__u64 pages;
	__u64 heap_used;
	__u64 violations;
	__u64 neighbours; /* Accesses to whatever else is on the pages. */
	__u64 permitted; /* Accesses let through one at a time: an owner's, a text patcher's. */
	__u32 users;
	__u32 unused;
};

/* A process that took a key before it was reserved, or inherited one that was. */
struct kw_kernel_holder {
	__u32 pid;
	__u32 pkeys;
	char comm[16];
};

struct kw_kernel_state {
	__u32 backend; /* enum kw_kernel_backend */
	__u32 holder_count; /* May be more than the array holds. */
	__u64 rules_in_force; /* A bit for each rule; the others wait for their module. */
	__u64 events_lost;
	struct kw_kernel_key_state keys[KW_KERNEL_PKEYS];
	struct kw_kernel_holder holders[KW_KERNEL_MAX_HOLDERS];
	struct kw_kernel_policy policy; /* With every region's key filled in. */
};

enum kw_kernel_outcome {
	/* The access had no effect, and the task got SIGKILL. */
	KW_KERNEL_KILLED = 1,
	/* The access had no effect; an interrupt, a kernel thread or init can't be killed. */
	KW_KERNEL_BLOCKED,
	/* The code that tried got an error, which it expects. */
	KW_KERNEL_DENIED,
	KW_KERNEL_AUDITED,
	/* No violation: the admin changed a protected value. */
	KW_KERNEL_CHANGED,
};

struct kw_kernel_event {
	__u64 time; /* CLOCK_REALTIME, in nanoseconds. */
	__u64 address;
	__u32 pid; /* 0 in an interrupt. */
	__u32 uid;
	__u8 outcome; /* enum kw_kernel_outcome */
	__u8 write;
	__u8 alias; /* The address is the direct map's. */
	__u8 pkey;
	__u8 returns; /* A shadow stack found a return address or frame pointer changed. */
	__u8 unused[3];
	char comm[16];
	char region[KW_KERNEL_NAME_SIZE];
	char object[KW_KERNEL_SYMBOL_SIZE]; /* What is at the address, if it has a name. */
	char function[KW_KERNEL_SYMBOL_SIZE];
	char caller[KW_KERNEL_SYMBOL_SIZE];
};

/* Returns KW_KERNEL_VERSION. This request is the same in every version. */
#define KW_KERNEL_GET_VERSION _IO(0xbb, 0x40)
/* Replaces the policy in force, or fails and changes nothing. An empty policy lifts it. */
#define KW_KERNEL_APPLY _IOWR(0xbb, 0x41, struct kw_kernel_apply)
#define KW_KERNEL_GET_STATE _IOR(0xbb, 0x42, struct kw_kernel_state)

#endif
