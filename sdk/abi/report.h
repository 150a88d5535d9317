/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What the monitor and the hooks tell the daemon: a process's enrolment, and events.
 *
 * With the hooks, the monitor hands these to the kernel (see hook_calls.h). Without them, it
 * sends each as one datagram to the grant's report socket, and never waits. Either way the
 * kernel, not the record, says which process spoke. Text fields come from the process: they may
 * hold any byte, and may lack their NUL.
 */
#ifndef KEYWALL_ABI_REPORT_H
#define KEYWALL_ABI_REPORT_H

#include "sdk/abi/grant.h"
#include "sdk/abi/guards.h"

#define KW_REPORT_VERSION 1

enum kw_report_type { KW_REPORT_ENROLMENT = 1, KW_REPORT_EVENT };

struct kw_report_header {
    __u16 version;
    __u16 type; /* enum kw_report_type */
    __u32 size; /* Of the whole record. */
    __u64 grant_id;
};

/* Why a guard is open. */
enum kw_open_cause {
    KW_OPEN_NO_HOOKS,
    KW_OPEN_NO_KEYS, /* On pku it stands for APX, which has no room of its own. */
    KW_OPEN_OLD_KERNEL,
    KW_OPEN_UNSAFE,
    KW_OPEN_SHARES_LIBC,
    KW_OPEN_NEIGHBOUR, /* Another domain in the process shares libc. */
    KW_OPEN_SHARED_MEMORY,
    KW_OPEN_ROOT,   /* Added by the daemon. */
    KW_OPEN_FILTER, /* A seccomp filter from before the exec, which is not root's. */
    /* Not seen to work on this kernel. Another cause would change the layout. */
    KW_OPEN_FAILED_HOOK,
    KW_OPEN_CAUSES,
};

/* What the hooks need to hold the guards. Fixed by the first enrolment after an exec. */
struct kw_guarded {
    __u64 rights; /* The PKRU bits of Keywall's keys. 0 on the mprotect back end. */
    __u64 signal_handler;
    __u64 signal_restorer;
    /* Only the monitor may map or protect pages here. Empty where the kernel can't seal. */
    __u64 zone_start;
    __u64 zone_size;
    __u32 private_frames;
    __u32 started_filtered; /* Set by the hooks, since a filter can lie to the monitor. */
    __u64 confines; /* A library is confined, for which the monitor needs Syscall User Dispatch. */
};

struct kw_enrolled_domain {
    char name[KW_NAME_SIZE];
    __u8 kind;    /* enum kw_kind */
    __u8 outside; /* enum kw_outside */
    __u8 pkey;    /* 0 on the mprotect back end. */
    __u8 level;   /* enum kw_level */
    __u32 libraries_loaded;
    __u64 witness;
    /* The one mapping of heap and stacks. Its resident pages are the domain's size. */
    __u64 arena_start;
    __u64 arena_size;
    __u64 data_size;                   /* The libraries' writable data. */
    __u32 open_guards[KW_OPEN_CAUSES]; /* KW_GUARD() bits, by cause. */
    __u64 denied_syscalls;             /* enum kw_syscall_class */
};

#define KW_MAX_COVERED ((1U << 22) - 1)

/*
 * Sent at start, again when a protected library comes or goes, and by the child of a fork where
 * no hooks run. The latest replaces the earlier ones. Domains stand in the grant's order.
 */
struct kw_enrolment {
    struct kw_report_header header;
    char policy[KW_NAME_SIZE];
    __u64 witness;     /* The monitor's. Fixed by the first enrolment after an exec. */
    __u32 backend : 8; /* enum kw_backend, never auto. */
    __u32 returns : 2; /* enum kw_returns */
    /* Those whose return address is protected, in all loaded files; at most KW_MAX_COVERED. */
    __u32 covered_functions : 22;
    __u32 domain_count;
    struct kw_guarded guards;
    struct kw_enrolled_domain domains[KW_MAX_DOMAINS];
};

/* How a violation ended. */
enum kw_outcome {
    KW_OUTCOME_FAULT = 1,
    KW_OUTCOME_DENIAL,
    KW_OUTCOME_KILL,
    KW_OUTCOME_AUDIT,
    KW_OUTCOME_EXPOSURE, /* Nothing stopped it, since the process is root's. */
};

enum kw_cause {
    KW_CAUSE_READ = 1,       /* Of a domain's memory, from outside. */
    KW_CAUSE_WRITE,          /* Likewise. */
    KW_CAUSE_NO_MONITOR,     /* A matching program started without the monitor. */
    KW_CAUSE_WRITABLE_CODE,  /* Memory both writable and executable. */
    KW_CAUSE_UNVETTED_CODE,  /* Executable memory that the monitor did not make. */
    KW_CAUSE_KEY_SWITCH,     /* Code holds a key-changing sequence that can't be removed. */
    KW_CAUSE_SECOND_THREAD,  /* On the mprotect back end. */
    KW_CAUSE_GATE,           /* A gate was misused, or ran out of stacks. */
    KW_CAUSE_KERNEL_ROUTE,   /* A kernel interface that ignores keys; "detail" names it. */
    KW_CAUSE_BARRED_CALL,    /* To a confined function that no profile lists; "detail" names it. */
    KW_CAUSE_CONFINED_WRITE, /* By a confined library, outside its domain. */
    KW_CAUSE_CONFINED_CALL,  /* A system call by a confined library. */
    KW_CAUSE_PRIVATE_FILE,   /* From outside the domain that owns it. */
    KW_CAUSE_SYSCALL,        /* Of a class that the domain is not allowed. */
    KW_CAUSE_RETURN_ADDRESS, /* It, or a saved frame pointer, was changed; "detail" says which. */
    KW_CAUSE_CAPABILITY,     /* One that caps the level, kept after root under min-level: full. */
    KW_CAUSE_EXPOSED_KEY,    /* The service read a TLS key outside its domain. */
    KW_CAUSE_CONFINED_READ,  /* By a blind library, outside its domain. */
};

#define KW_TEXT_SIZE 128

struct kw_event {
    struct kw_report_header header;
    __u16 outcome; /* enum kw_outcome */
    __u16 cause;   /* enum kw_cause */
    __u32 error;   /* The errno of a denial. */
    __u64 address;
    __u64 code_offset;
    char program[16];          /* The task's comm. */
    char domain[KW_NAME_SIZE]; /* Empty if no domain is involved. */
    char code[KW_TEXT_SIZE];   /* The file whose code made the access, at code_offset. */
    char detail[KW_TEXT_SIZE]; /* The library in the domain, or the file that was refused. */
    __u64 count; /* In audit mode, how often so far at this site, if more than once. */
};

#endif
