/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A grant: the compiled part of a policy that one program runs under.
 *
 * The daemon writes it and the monitor reads it. The file is one kw_grant, then domain_count
 * kw_grant_domain records, then strings. Every field is little-endian, and unused ones are zero.
 */
#ifndef KEYWALL_ABI_GRANT_H
#define KEYWALL_ABI_GRANT_H

#include <linux/types.h>

#define KW_GRANT_MAGIC 0x544e415247574bULL /* "KWGRANT" */
#define KW_GRANT_VERSION 1
#define KW_GRANT_MAX_SIZE (2U << 20)

/* The system daemon publishes each grant here, as its id in 16 hex digits plus the suffix. */
#define KW_GRANT_DIRECTORY "/run/keywall/grants"
#define KW_GRANT_SUFFIX ".grant"

/* Names the grant's file where no hooks run. The hooks' answer always wins over it. */
#define KW_ENV_GRANT "KEYWALL_GRANT"
/* The process that "keywall run" started. It stays protected whatever it executes. */
#define KW_ENV_PID "KEYWALL_PID"
/* A helper that has started again, to run without the monitor. */
#define KW_ENV_RELEASED "KEYWALL_RELEASED"
/* From "keywall check": the monitor prints KW_ABSENT_MARK, a library's number and an import. */
#define KW_ENV_REHEARSAL "KEYWALL_REHEARSAL"
#define KW_ABSENT_MARK "absent import: "
/* The directory of the daemon's sockets, where that is not /run/keywall. */
#define KW_ENV_RUNTIME_DIR "KEYWALL_RUNTIME_DIR"
/*
 * Whoever sets LD_AUDIT puts this in the variable too. With an auditor, ld.so fixes the size of
 * static TLS before it has seen the program's libraries, and jemalloc's 2.6 KiB would not fit.
 */
#define KW_ENV_TUNABLES "GLIBC_TUNABLES"
#define KW_STATIC_TLS_TUNABLE "glibc.rtld.optional_static_tls=4096"

/* Sixteen keys, less the default key and the monitor's two. */
#define KW_MAX_DOMAINS 13
/* Longest name of a domain or a policy, with its NUL. */
#define KW_NAME_SIZE 64
/* Exit status of a process that Keywall refuses to run. */
#define KW_EXIT_REFUSED 125

enum kw_backend {
    KW_BACKEND_AUTO,
    KW_BACKEND_PKU,
    KW_BACKEND_MPROTECT,
    /* Only in enrolments from arm64: what signs the return addresses. */
    KW_BACKEND_PAUTH,
    KW_BACKEND_TRAP,
    KW_BACKEND_SERVICE_CORE,
};
enum kw_level { KW_LEVEL_NONE, KW_LEVEL_BASIC, KW_LEVEL_FULL };
enum kw_kind { KW_KIND_PROTECT = 1, KW_KIND_CONFINE, KW_KIND_TLS_KEYS, KW_KIND_SDK };
enum kw_outside { KW_OUTSIDE_NO_ACCESS, KW_OUTSIDE_READ_ONLY };
enum kw_returns { KW_RETURNS_UNCHANGED, KW_RETURNS_SHADOW, KW_RETURNS_SIGN };

enum kw_grant_flag {
    KW_GRANT_AUDIT = 1 << 0,
    KW_GRANT_JIT_INSPECT = 1 << 1,
    KW_GRANT_CHILDREN_INHERIT = 1 << 2,
    KW_GRANT_WRITABLE_CODE = 1 << 3,
    KW_GRANT_THREADS_SHARE_VIEW = 1 << 4,
    /* "return-addresses". At most one is set. */
    KW_GRANT_SHADOW_RETURNS = 1 << 5,
    KW_GRANT_SIGN_RETURNS = 1 << 6,
    KW_GRANT_SERVICE_CORE = 1 << 7, /* Only with the one before. */
    /* "children: helpers": other programs that could read a TLS key get that domain alone. */
    KW_GRANT_HELPERS = 1 << 8,
    KW_GRANT_CONTAINERS = 1 << 9, /* "match.containers": see container.h. */
};

enum kw_grant_domain_flag {
    /* The policy names the key: the monitor gets that one, or refuses to start. */
    KW_DOMAIN_PKEY_FIXED = 1 << 0,
    /* "reads: lent", which makes a confined library blind to the program's memory. */
    KW_DOMAIN_BLIND = 1 << 1,
    /* These two only with that: "on-violation: fail", and whether all that crosses is checked. */
    KW_DOMAIN_FAILS = 1 << 2,
    KW_DOMAIN_CHECKED = 1 << 3,
    /* The last string of tls_keys is no key, but the passphrase's file or a credential's name. */
    KW_DOMAIN_PASSPHRASE = 1 << 5,
    KW_DOMAIN_SESSION_KEYS = 1 << 6,
    /* An sdk domain for which the daemon had no key left. On pku, requests for it fail. */
    KW_DOMAIN_KEYLESS = 1 << 7,
};

enum kw_syscall_class {
    KW_SYSCALLS_FILES = 1 << 0,
    KW_SYSCALLS_NETWORK = 1 << 1,
    KW_SYSCALLS_PROCESS = 1 << 2,
    KW_SYSCALLS_ALL = (1 << 3) - 1,
};

/* "count" NUL-terminated strings, back to back, "offset" bytes into the file. */
struct kw_strings {
    __u32 offset;
    __u32 count;
};

struct kw_grant_domain {
    char name[KW_NAME_SIZE];
    __u8 kind;      /* enum kw_kind */
    __u8 outside;   /* enum kw_outside */
    __u8 pkey;      /* The daemon's choice; 0 leaves it to the monitor. */
    __u8 flags;     /* enum kw_grant_domain_flag */
    __u32 line;     /* Where the policy declares the domain. */
    __u64 max_size; /* Of the heap, in bytes; 0 for the default. */
    /*
     * Sonames, or absolute paths with symlinks resolved. With protect and confine, a string that
     * starts with "//" is no further library: it is the policy's own path for the one before it,
     * which an upgrade may since have pointed at another file.
     */
    struct kw_strings libraries;
    struct kw_strings shared_file;   /* At most one. */
    struct kw_strings private_files; /* The hooks enforce these two. */
    __u32 denied_syscalls;           /* enum kw_syscall_class */
    __u32 max_processes;             /* The daemon enforces it; 0 for no limit. */
    struct kw_strings tls_keys;      /* Absolute paths, with "*" and "?". */
    __u32 profile;                   /* The offset of a struct kw_profile, or 0. */
    __u32 confined_syscalls; /* The classes that the monitor lets a confined library call. */
};

struct kw_grant {
    __u64 magic;
    __u32 version;
    __u32 size; /* Of the whole file. */
    __u64 id;   /* A hash of the file with this field zero; never 0. */
    char policy[KW_NAME_SIZE];
    __u32 flags;    /* enum kw_grant_flag */
    __u8 backend;   /* enum kw_backend */
    __u8 min_level; /* enum kw_level */
    __u16 domain_count;
    /* The programs that match, symlinks resolved. Read only where no hooks run. */
    struct kw_strings programs;
    /* One string: the datagram socket that takes reports where no hooks run. */
    struct kw_strings report_socket;
    /* At most one, from "keywall learn": see tally.h. */
    struct kw_strings tally_file;
};

#endif
