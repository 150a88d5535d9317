/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The gate of a confined library, which takes rights away. The library can write its own stack and
 * any register, so the way back is kept in TLS, which it can only read.
 */
#include "sdk/monitor/gates/hold.h"
#include "sdk/monitor/gates/pku.h"

/* A signal that returns to one of these sets "fenced" again; see kw_fence_resume(). */
LABEL kw_lowerings_start
.irp n, EACH_DOMAIN
FUNCTION kw_lower_\n
    mov kw_local@gottpoff(%rip), %rax
    movb $1, %fs:KW_LOCAL_FENCED(%rax)
    READ_RIGHTS
    or FIXED(OURS), %eax
    OPEN \n, KW_DOMAIN_BY_LOWERING
    ret
END kw_lower_\n
.endr
LABEL kw_lowerings_end

/* Returns to the caller's stack, and then to its rights. Changes rax, rcx, rdx and r10. */
.macro RAISE
    mov kw_local@gottpoff(%rip), %r10
    mov %fs:KW_LOCAL_CONFINED_SP(%r10), %rsp
    RESET_RIGHTS
    /* Trusted: every domain is closed. */
    movb $0, %fs:KW_LOCAL_FENCED(%r10)
    cld
.endm

/* void kw_confined_gate(call, target, stack, lower) */
FUNCTION kw_confined_gate
    .cfi_undefined rip
    SAVE rbx, rbp, r12, r13, r14, r15, rdi, rdi
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    mov kw_local@gottpoff(%rip), %rax
    mov %rsp, %fs:KW_LOCAL_CONFINED_SP(%rax)
    mov %rdi, %rbx
    mov %rsi, %r12
    mov %rdx, %r13
    call *%rcx
    mov %r13, %rsp
    LOAD_CALL
    call *%r12
    /* Trusted: no register. */
    mov %rax, %r12
    mov %rdx, %r13
    RAISE
    ldmxcsr (%rsp)
    fldcw 4(%rsp)
    RESTORE rbx, rbx
    STORE_RESULTS r12, r13
    RESTORE r15, r14, r13, r12, rbp, rbx
    ret
END kw_confined_gate

/* void kw_confined_leave(call): runs kw_confined_callback(call) outside, which returns "lower". */
FUNCTION kw_confined_leave
    .cfi_undefined rip
    SAVE rbx
    mov %rsp, %rbx
    RAISE
    and $-16, %rsp
    call kw_confined_callback
    call *%rax
    mov %rbx, %rsp
    RESTORE rbx
    ret
END kw_confined_leave

/* A system call that the fence lets through. The return address lies below the red zone. */
FUNCTION kw_fence_pass
    .cfi_undefined rip
    syscall
    ret $128
END kw_fence_pass

.macro UNMANGLE offset, register
    mov \offset(%rdi), %\register
    ror $17, %\register
    xor %fs:0x30, %\register
.endm

/* void kw_confined_jump(buffer, value): glibc's longjmp without its writes to TLS. */
FUNCTION kw_confined_jump
    .cfi_undefined rip
    mov (%rdi), %rbx
    UNMANGLE 8, rbp
    mov 16(%rdi), %r12
    mov 24(%rdi), %r13
    mov 32(%rdi), %r14
    mov 40(%rdi), %r15
    UNMANGLE 48, r8
    UNMANGLE 56, rdx
    mov %esi, %eax
    mov %r8, %rsp
    jmp *%rdx
END kw_confined_jump

    .section .data.rel.ro, "aw"
    .balign 8
LABEL kw_lowerings
.irp n, EACH_DOMAIN
    .quad kw_lower_\n
.endr
