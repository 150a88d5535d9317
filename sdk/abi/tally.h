/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What "keywall learn" finds out about each domain. It makes a zeroed file of one kw_tally and
 * names it in the grant; the monitor of each process maps it shared and adds to it.
 */
#ifndef KEYWALL_ABI_TALLY_H
#define KEYWALL_ABI_TALLY_H

#include "sdk/abi/grant.h"
#include "sdk/abi/profile.h"

#define KW_TALLY_ALLOCATORS 32
#define KW_TALLY_OTHERS 256
#define KW_TALLY_KEY_FILES 256
#define KW_TALLY_NAME_SIZE 128

struct kw_domain_tally {
    __u64 calls;
    __u64 peak_heap; /* In bytes, of the process that had most. */
    __u64 data_size; /* 0 only if the library never loaded. */
    __u64 reads;     /* By code outside. */
    __u64 writes;
    __u64 stray_writes; /* Those that hit no block of an allocator below. */
    __u64 copy_writes;  /* To copies that a profile hands out only to be read. */
    __u64 failed_calls; /* System calls that were given its memory. */
    /* The entry points that allocated blocks which outside code wrote. Names may repeat. */
    __u64 allocator_count;
    char allocators[KW_TALLY_ALLOCATORS][KW_TALLY_NAME_SIZE];
};

/* What a confined library did that its profile doesn't describe. */
enum kw_finding_kind {
    KW_FOUND_WRITE = 1,  /* "number" is how many bytes from the pointer on it reached. */
    KW_FOUND_BUSY,       /* It wrote a loan in place "number" times in one call, which is slow. */
    KW_FOUND_CALLBACK,   /* It called the program's code. "text" is that file and the offset. */
    KW_FOUND_READ_PATH,  /* "text" is the path, made absolute. */
    KW_FOUND_WRITE_PATH, /* Likewise. */
    KW_FOUND_DESCRIPTOR, /* "number" is the descriptor. */
    KW_FOUND_STREAM,     /* "number" is the stream's descriptor. */
    KW_FOUND_SYSCALL,    /* "number" is the call, and "text" the class that allows it, if any. */
    KW_FOUND_EXIT,
    /* These two end the process, even in audit mode. */
    KW_FOUND_KEPT,    /* It used a copy after the call that lent it. */
    KW_FOUND_MISRULE, /* It did to a copy what its rule forbids, such as writing past the end. */
};

#define KW_TALLY_FINDINGS 1024
#define KW_NO_ARGUMENT 0xff

/* There are up to eight with the same kind, function, argument and field: those that reached most.
 */
struct kw_finding {
    __u8 kind;     /* enum kw_finding_kind; 0 while the record is being filled. */
    __u8 argument; /* From 0: the one that led to the memory, the path or the descriptor. */
    __u8 kept;     /* That was in a call which had returned by then. */
    __s32 field;   /* If not -1, the argument points to a struct, which has it at this offset. */
    __u64 number;
    __u64 arguments[KW_MAX_ARGUMENTS]; /* Of that call. */
    __u64 pointed[KW_MAX_ARGUMENTS];   /* The word that each led to at its start, or 0. */
    char function[KW_TALLY_NAME_SIZE]; /* Empty for a constructor, or a thread of its own. */
    char text[256];
};

struct kw_tally {
    __u64 causes; /* Bit N: there was a violation with kw_cause N. */
    struct kw_domain_tally domains[KW_MAX_DOMAINS];
    /* The sonames of libraries in no domain. Names may repeat. */
    __u64 other_count;
    char others[KW_TALLY_OTHERS][KW_NAME_SIZE];
    /* The absolute paths of files that were opened, and look as if they hold a private key. */
    __u64 key_file_count;
    char key_files[KW_TALLY_KEY_FILES][512];
    __u64 finding_count;
    struct kw_finding findings[KW_TALLY_FINDINGS];
};

#endif
