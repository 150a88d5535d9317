/* SPDX-License-Identifier: Apache-2.0 */
/* A call with an unknown prototype, held where C can change its arguments and make it again. */
#ifndef KEYWALL_MONITOR_CALL_H
#define KEYWALL_MONITOR_CALL_H

#define KW_CALL_RAX 48
#define KW_CALL_SELECTOR 56
#define KW_CALL_STACK 64
#define KW_CALL_RESULTS 72
#define KW_CALL_VECTORS 96
#define KW_CALL_SIZE 224

#define KW_DETOUR_TARGET 8
#define KW_DETOUR_PLAIN 16
#define KW_DETOUR_SIZE 72

/* clang-format off */
#ifdef __ASSEMBLER__

/* The call is in rbx. Copies its stack arguments to rsp, and loads its registers. */
.macro LOAD_CALL
    mov KW_CALL_STACK(%rbx), %rsi
.Lcall_copy_\@:
    .irp offset, 0, 16, 32, 48
    movups \offset(%rsi), %xmm8
    movups %xmm8, \offset(%rsp)
    .endr
.Lcall_copied_\@:
    /* The caller's stack may end before the bytes that are copied do. */
    .pushsection kw_skippable, "a"
    .long .Lcall_copy_\@ - ., .Lcall_copied_\@ - .
    .popsection
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movups KW_CALL_VECTORS + 16 * \i(%rbx), %xmm\i
    .endr
    LOAD_REGISTERS rbx
.endm

.macro LOAD_REGISTERS base
    mov (%\base), %rdi
    mov 8(%\base), %rsi
    mov 16(%\base), %rdx
    mov 24(%\base), %rcx
    mov 32(%\base), %r8
    mov 40(%\base), %r9
    mov KW_CALL_RAX(%\base), %rax
.endm

.macro STORE_RESULTS first, second
    mov %\first, KW_CALL_RESULTS(%rbx)
    mov %\second, KW_CALL_RESULTS + 8(%rbx)
    movups %xmm0, KW_CALL_VECTORS(%rbx)
    movups %xmm1, KW_CALL_VECTORS + 16(%rbx)
.endm

#else
/* clang-format on */

#include "sdk/monitor/state.h"

#include <unwind.h>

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
               "call.S");

static inline void kw_call_take_results(struct kw_call *to, const struct kw_call *from)
{
    for (size_t i = 0; i < 2; i++) {
        to->results[i] = from->results[i];
        to->vectors[i][0] = from->vectors[i][0];
        to->vectors[i][1] = from->vectors[i][1];
    }
}

/* Where detours lead: holds the call, and hands it to kw_detoured(). */
extern char kw_call_hold[];

/* Calls the target with the call's arguments and selector, and fills in the results. */
void kw_call_forward(struct kw_call *call, uintptr_t target, uintptr_t r10);

/* An exception or a cancellation on its way, and the unwinder's function that sends it on. */
struct kw_thrown {
    struct _Unwind_Exception *exception;
    _Unwind_Reason_Code (*rethrow)(struct _Unwind_Exception *);
};

/* As kw_call_forward(), but what the target throws stops here. */
struct kw_thrown kw_call_catching(struct kw_call *call, uintptr_t target, uintptr_t r10);
extern char kw_call_caught[];

#endif
#endif
