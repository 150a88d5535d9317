/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The gate of a confined library, which takes rights away. The library can write its own stack, its
 * thread-local storage and any register but the thread pointer. So the way back is kept in the
 * strand that has that pointer, which it can only read.
 *
 * A signal takes the thread for inside as long as its thread pointer is a strand's. So that changes
 * first on the way in, and last on the way out.
 */
#include "sdk/monitor/gates/hold.h"
#include "sdk/monitor/gates/pku.h"

#include <asm/errno.h>

#define RED_ZONE 128

.irp n, EACH_DOMAIN
FUNCTION kw_lower_\n
    READ_RIGHTS
    or FIXED(OURS), %eax
    OPEN \n, KW_DOMAIN_BY_LOWERING
    ret
END kw_lower_\n
.endr

/* Enters the strand in r11. Changes rax, rcx and rdx. */
.macro LOWER
    mov (%r11), %rax
    call kw_set_thread_pointer
    mov KW_STRAND_LOCAL(%r11), %rax
    movb $1, KW_LOCAL_FENCED(%rax)
    call *KW_STRAND_LOWER(%r11)
.endm

/* Returns to the caller's rights, stack and thread pointer. Changes rax, rcx, rdx, r10 and r11. */
.macro RAISE
    RESET_RIGHTS
    /* Trusted: every domain is closed. The library can write the strand's number. */
    movl %fs:KW_TCB_STRAND, %r11d
    and $KW_MAX_STRANDS - 1, %r11d
    shl $KW_STRAND_SHIFT, %r11
    lea kw_strands(%rip), %r10
    add %r10, %r11
    rdfsbase %rax
    cmp (%r11), %rax
    jne kw_gate_abuse
    /* Trusted: r11 is this thread's strand. */
    mov KW_STRAND_LOCAL(%r11), %r10
    mov KW_LOCAL_CONFINED_SP(%r10), %rsp
    movb $0, KW_LOCAL_FENCED(%r10)
    mov KW_STRAND_PROGRAMS_POINTER(%r11), %rax
    call kw_set_thread_pointer
    cld
.endm

/* void kw_confined_gate(call, target, stack, strand) */
FUNCTION kw_confined_gate
    .cfi_undefined rip
    SAVE rbx, rbp, r12, r13, r14, r15, rdi, rdi, rdi
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    mov KW_STRAND_LOCAL(%rcx), %rax
    mov %rsp, KW_LOCAL_CONFINED_SP(%rax)
    mov %rdi, %rbx
    mov %rsi, %r12
    mov %rdx, %r13
    mov %rcx, %r11
    LOWER
    mov %r13, %rsp
    LOAD_CALL
    call *%r12
LABEL kw_confined_returned
    /* Trusted: no register. */
    mov %rax, %r12
    mov %rdx, %r13
    RAISE
.Lreturn:
    ldmxcsr (%rsp)
    fldcw 4(%rsp)
    RESTORE rbx, rbx, rbx
    STORE_RESULTS r12, r13
    RESTORE r15, r14, r13, r12, rbp, rbx
    ret
END kw_confined_gate

/*
 * void kw_confined_leave(held, reason): runs kw_confined_left(held, reason) outside. That returns
 * the strand to go back to, or NULL to return from the gate instead.
 */
FUNCTION kw_confined_leave
    .cfi_undefined rip
    SAVE rbx
    mov %rsp, %rbx
    RAISE
    call kw_confined_left
    test %rax, %rax
    jz .Lreturn
    mov %rax, %r11
    LOWER
    mov %rbx, %rsp
    RESTORE rbx
    ret
END kw_confined_leave

/* A kw_service_function. */
FUNCTION kw_runtime_service
    .cfi_undefined rip
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    RESTORE rcx
/* Acts like a "syscall" instruction that returns to rcx. The fence sends each one here. */
LABEL kw_runtime_syscall
    mov %rsp, %r11
    lea -RED_ZONE(%rsp), %rsp
    SAVE r11, r11, r11, rcx, r9, r8, r10, rdx, rsi, rdi, rax
    mov %rsp, %rdi
    mov $KW_LEFT_FOR_SYSCALL, %esi
    call kw_confined_leave
    cmpq $0, KW_REQUEST_IS_PASSED(%rsp)
    je 1f
    mov (%rsp), %rax
    mov 8(%rsp), %rdi
    mov 16(%rsp), %rsi
    mov 24(%rsp), %rdx
    mov 32(%rsp), %r10
    mov 40(%rsp), %r8
    mov 48(%rsp), %r9
    syscall
    cmp $-EFAULT, %rax
    je 2f
    mov %rax, (%rsp)
1:  RESTORE rax, rdi, rsi, rdx, r10, r8, r9, rcx, rsp
    jmp *%rcx
2:  mov %rsp, %rdi
    mov $KW_LEFT_FOR_BAD_ADDRESS, %esi
    call kw_confined_leave
    jmp 1b
END kw_runtime_service

/* kw_runtime_begin(stack, code): as the kernel starts a program, or returns from clone. */
FUNCTION kw_runtime_begin
    .cfi_undefined rip
    mov %rdi, %rsp
    CLEAR eax, edx, ebp
    jmp *%rsi
END kw_runtime_begin

/* Whoever sets the thread pointer steers what a domain reads there, so see kw_close_runtime_gate(). */
    .balign 4096, 0xcc
FUNCTION kw_load_thread_pointer
    mov %rdi, %rax
LABEL kw_set_thread_pointer
    wrfsbase %rax
    ret
END kw_load_thread_pointer
    .balign 4096, 0xcc

    .section .data.rel.ro, "aw"
    .balign 8
LABEL kw_lowerings
.irp n, EACH_DOMAIN
    .quad kw_lower_\n
.endr
