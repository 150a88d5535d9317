/* SPDX-License-Identifier: Apache-2.0 */
/* The parts of leaving a domain that both back ends share. None changes any rights. */
#include "sdk/monitor/gates/asm.h"

FUNCTION kw_clear_avx512
    .irp i, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    vpxord %xmm\i, %xmm\i, %xmm\i
    .endr
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    kxorw %k\i, %k\i, %k\i
    .endr
    ret
END kw_clear_avx512

/* kw_exit_gate(slot, gate_exit, first, second) */
FUNCTION kw_exit_gate
    .cfi_undefined rip
    mov %rdi, %rbx
    mov KW_SLOT_TOP(%rdi), %rsp
    mov %rdx, %rax
    mov %rcx, %rdx
    CLEAR ebp, r12d, r13d, r14d, r15d
    pxor %xmm0, %xmm0
    pxor %xmm1, %xmm1
    jmp *%rsi
END kw_exit_gate

/* An unwinder looks up the byte before a return address. */
FUNCTION kw_continue_padding
    nop
LABEL kw_continue_outside
    mov %rax, %rdi
    jmp *%rdx
END kw_continue_padding
