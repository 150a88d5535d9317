/* SPDX-License-Identifier: Apache-2.0 */
/* Macros that make a held call again. See base/call.h. */
#ifndef KEYWALL_MONITOR_GATES_HOLD_H
#define KEYWALL_MONITOR_GATES_HOLD_H

#include "sdk/monitor/gates/asm.h"

/* clang-format off */
#ifdef __ASSEMBLER__

/* The call is in rbx. Copies its stack arguments to "stack", and loads its registers. */
.macro LOAD_CALL stack=rsp
    mov KW_CALL_STACK(%rbx), %rsi
.Lcall_copy_\@:
    .irp offset, 0, 16, 32, 48
    movups \offset(%rsi), %xmm8
    movups %xmm8, \offset(%\stack)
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

#endif
/* clang-format on */

#endif
