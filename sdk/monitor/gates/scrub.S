/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The gates and callouts of protect domains pass vector and stack arguments along. Strict code has
 * none, so what stands in their place could be its secrets. None of this changes any rights.
 */
#include "sdk/monitor/gates/asm.h"

#define FRAME (KW_NARROW_ARGUMENTS + 8)

.macro CALL_WITH_BLANK_ARGUMENTS target
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    pxor %xmm\i, %xmm\i
    .endr
    cmpb $0, FIXED(AVX)
    je 1f
    vzeroall
1:  sub $FRAME, %rsp
    .cfi_adjust_cfa_offset FRAME
    .irp offset, 0, 16, 32, 48
    movups %xmm0, \offset(%rsp)
    .endr
    call \target
    add $FRAME, %rsp
    .cfi_adjust_cfa_offset -FRAME
.endm

/* kw_call_scrubbed(a, b, c, d, function, callout) */
FUNCTION kw_call_scrubbed
    mov %r8, %r10
    mov %r9, %r11
    CLEAR eax, r8d, r9d
    CALL_WITH_BLANK_ARGUMENTS *%r11
    ret
END kw_call_scrubbed

/* As kw_leave_first, on the way to a strict gate. */
FUNCTION kw_leave_scrubbed
    CALL_WITH_BLANK_ARGUMENTS kw_leave_first
    ret
END kw_leave_scrubbed

/* A strict domain's gate on the mprotect back end. As on pku, no exception crosses it. */
FUNCTION kw_view_strict_gate
    .cfi_undefined rip
    xor %eax, %eax
    CALL_WITH_BLANK_ARGUMENTS kw_view_gate
    xor %edx, %edx
    pxor %xmm0, %xmm0
    pxor %xmm1, %xmm1
    ret
END kw_view_strict_gate
