/* SPDX-License-Identifier: Apache-2.0 */
/* Leaving a domain for the length of a call, and a gate's second try. */
#include "sdk/monitor/gates/pku.h"

/*
 * Calls r10 from inside domain n, with the rights outside, on the stack that the domain was called
 * from. The argument registers, r11 and the narrow stack arguments go along; nothing else does.
 */
.macro CALLOUT n
FUNCTION kw_callout_\n
    .cfi_undefined rip
    /* Trusted: everything, if the domain is open. If it isn't, its stack and slots fault. */
    vmovups 8(%rsp), %xmm8
    vmovups 24(%rsp), %xmm9
    vmovups 40(%rsp), %xmm10
    vmovups 56(%rsp), %xmm11
    SAVE rbx, rbp, r12, r13, r14, r15
    mov %rsp, %rbx
    sub DOMAIN(\n, STACKS), %rbx
    cmp DOMAIN(\n, STACKS_SIZE), %rbx
    jae kw_gate_abuse
    mov DOMAIN(\n, STACK_SHIFT), %ebp
    shrx %rbp, %rbx, %rbx
    shl $KW_SLOT_SHIFT, %rbx
    mov DOMAIN(\n, SLOTS), %rbp
    add %rbx, %rbp
    pushq $0
    stmxcsr (%rsp)
    cmpb $0, FIXED(AVX512)
    je 1f
    call kw_clear_avx512
1:  mov %rsp, KW_SLOT_SUSPENDED_SP(%rbp)
    mov KW_SLOT_CALLER_SP(%rbp), %rsp
    movl $1 << KW_BIT_CALLED_OUT, KW_SLOT_STATE(%rbp)
    mov %rax, %r12
    mov %rcx, %r13
    mov %rdx, %r14
    CLEAR ebp, r15d
    .irp register, xmm12, xmm13, xmm14, xmm15
    vpxor %\register, %\register, %\register
    .endr
    CLOSE
    /* Trusted: every domain is closed, so the caller's choice of stack can do no harm. */
    sub $KW_NARROW_ARGUMENTS, %rsp
    and $-16, %rsp
    vmovaps %xmm8, (%rsp)
    vmovaps %xmm9, 16(%rsp)
    vmovaps %xmm10, 32(%rsp)
    vmovaps %xmm11, 48(%rsp)
    mov %r12, %rax
    mov %r13, %rcx
    mov %r14, %rdx
    call *%r10
    /* Trusted: nothing. rbx should be the slot's offset. */
    mov %rax, %r10
    mov %rdx, %r11
    READ_RIGHTS
    OPEN \n
    and DOMAIN(\n, SLOT_MASK), %ebx
    add DOMAIN(\n, SLOTS), %rbx
    lock btrl $KW_BIT_CALLED_OUT, KW_SLOT_STATE(%rbx)
    jnc kw_gate_abuse
    /* Trusted: rbx is a slot that was waiting for this return. */
    mov KW_SLOT_SUSPENDED_SP(%rbx), %rsp
    pushq $0
    popfq
    ldmxcsr (%rsp)
    add $8, %rsp
    RESTORE r15, r14, r13, r12, rbp, rbx
    mov %r10, %rax
    mov %r11, %rdx
    ret
END kw_callout_\n
.endm

LABEL kw_callouts_start
.irp n, EACH_DOMAIN
CALLOUT \n
.endr
LABEL kw_callouts_end

/*
 * A domain calls a gate that isn't its own: goes through that domain's callout first.
 * r10 is the gate, eax the caller's rights among ours, and xmm12 its rax. Trusted: nothing.
 */
FUNCTION kw_leave_first
    mov %r11d, %r11d
.irp n, EACH_DOMAIN
    cmp DOMAIN(\n, INSIDE), %eax
    jne 1f
    vmovq %xmm12, %rax
    jmp kw_callout_\n
1:
.endr
    jmp kw_gate_abuse
END kw_leave_first

/* Outside again, with the arguments as they came: gets a better hint, and calls the gate anew. */
FUNCTION kw_retry
    SAVE ARGUMENTS
    mov %r11d, %edi
    rorx $32, %r11, %rsi
    call kw_gate_update_hint
    mov %rax, 8(%rsp) /* Comes back as r10. */
    RESTORE ARGUMENTS_REVERSED
    mov %r11d, %r11d
    jmp *%r10
END kw_retry

    .section .data.rel.ro, "aw"
    .balign 8
LABEL kw_callouts
.irp n, EACH_DOMAIN
    .quad kw_callout_\n
.endr
