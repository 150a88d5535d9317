/* SPDX-License-Identifier: Apache-2.0 */
/* A call with an unknown prototype, held where C can change its arguments and make it again. */
#ifndef KEYWALL_MONITOR_BASE_CALL_H
#define KEYWALL_MONITOR_BASE_CALL_H

#include "sdk/monitor/base/layout.h"
#include "sdk/monitor/base/sys.h"

#define KW_CALL_REGISTERS 6

struct kw_call {
    uintptr_t registers[KW_CALL_REGISTERS];
    uintptr_t rax;
    uint64_t selector; /* r11 */
    uintptr_t *stack;  /* The first argument on the stack. */
    uintptr_t results[2];
    uintptr_t padding;
    uint64_t vectors[8][2]; /* The first two become the results. */
};

_Static_assert(offsetof(struct kw_call, results) == KW_CALL_RESULTS &&
                   offsetof(struct kw_call, vectors) == KW_CALL_VECTORS &&
                   sizeof(struct kw_call) == KW_CALL_SIZE,
               "layout.h");

static inline void kw_call_take_results(struct kw_call *to, const struct kw_call *from)
{
    for (size_t i = 0; i < 2; i++) {
        to->results[i] = from->results[i];
        to->vectors[i][0] = from->vectors[i][0];
        to->vectors[i][1] = from->vectors[i][1];
    }
}

/* How many stack arguments every gate carries. */
#define KW_STACK_WORDS (KW_NARROW_ARGUMENTS / sizeof(uintptr_t))

#endif
