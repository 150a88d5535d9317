/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The only other process that may share this one's memory: a child on its way to an exec. It runs
 * no code but that of spawn.S, which makes a script's system calls with the rights outside.
 */
#ifndef KEYWALL_MONITOR_GATES_SPAWN_H
#define KEYWALL_MONITOR_GATES_SPAWN_H

#include "sdk/monitor/base/layout.h"
#include "sdk/monitor/base/sys.h"

#define KW_MAX_SCRIPT_CALLS 48

struct kw_script_call {
    uint16_t number; /* One that spawn.S doesn't list ends the child with ENOSYS. */
    bool may_fail;
    int descriptor; /* For openat: the number that the new file is to have. */
    long arguments[4];
};

/* It lies outside, and may change at any moment. */
struct kw_script {
    uint32_t shares_memory; /* A futex, which the kernel clears at the child's exec or exit. */
    int error;              /* The result of the call that failed. */
    uint64_t ignored;       /* Every other signal gets its default action. */
    struct kw_script_call calls[KW_MAX_SCRIPT_CALLS];
};

_Static_assert(offsetof(struct kw_script, shares_memory) == 0 &&
                   offsetof(struct kw_script, error) == KW_SCRIPT_ERROR &&
                   offsetof(struct kw_script, ignored) == KW_SCRIPT_IGNORED &&
                   offsetof(struct kw_script, calls) == KW_SCRIPT_CALLS &&
                   offsetof(struct kw_script_call, number) == KW_SCRIPT_CALL_NUMBER &&
                   offsetof(struct kw_script_call, may_fail) == KW_SCRIPT_CALL_MAY_FAIL &&
                   offsetof(struct kw_script_call, descriptor) == KW_SCRIPT_CALL_DESCRIPTOR &&
                   offsetof(struct kw_script_call, arguments) == KW_SCRIPT_CALL_ARGUMENTS &&
                   sizeof(struct kw_script_call) == KW_SCRIPT_CALL_SIZE,
               "layout.h");

/* Returns the child's id. Needs the monitor's rights, and signals blocked. */
long kw_start_script(struct kw_script *script);

#endif
