/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What "keywall learn" finds out about each domain. It makes a zeroed file of one kw_tally and
 * names it in the grant; the monitor of each process maps it shared and adds to it.
 */
#ifndef KEYWALL_ABI_TALLY_H
#define KEYWALL_ABI_TALLY_H

#include "sdk/abi/grant.h"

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

struct kw_tally {
    __u64 causes; /* Bit N: there was a violation with kw_cause N. */
    struct kw_domain_tally domains[KW_MAX_DOMAINS];
    /* The sonames of libraries in no domain. Names may repeat. */
    __u64 other_count;
    char others[KW_TALLY_OTHERS][KW_NAME_SIZE];
    /* The absolute paths of files that were opened, and look as if they hold a private key. */
    __u64 key_file_count;
    char key_files[KW_TALLY_KEY_FILES][512];
};

#endif
