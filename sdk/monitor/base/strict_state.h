/* SPDX-License-Identifier: Apache-2.0 */
/* What a strict domain keeps in its own memory. A release zeroes all of it. */
#ifndef KEYWALL_MONITOR_BASE_STRICT_STATE_H
#define KEYWALL_MONITOR_BASE_STRICT_STATE_H

#include "sdk/monitor/base/sys.h"

#define KW_HANDLE_CHUNKS 20

struct kw_handle_record;

struct kw_strict_control {
    void *state;
    uint32_t thread_keys;
    uint32_t handles_made;
    uint64_t free_handles; /* A count of changes, shifted by 32, and a record's number plus one. */
    struct kw_handle_record *handles[KW_HANDLE_CHUNKS]; /* Each twice as long as the last. */
};

/* In place of TLS. */
struct kw_strict_slot {
    void **specifics;
    void **locals;        /* Each library's thread-local variables, once it has used them. */
    uint64_t signal_mask; /* From before the transaction. */
    int error;
    bool in_transaction;
};

#endif
