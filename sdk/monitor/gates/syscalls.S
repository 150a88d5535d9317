/* SPDX-License-Identifier: Apache-2.0 */
/* Stands in for a "syscall" instruction, with the caller's rights. Changes only rax, rcx and r11. */
#include "sdk/monitor/gates/asm.h"

#include <asm/errno.h>

#define CALL_SIZE 56 /* The number and the arguments. */

/* rsp is at a struct kw_syscall_frame. Pops its registers, and leaves the C result in r11. */
.macro CALL_WITH_FRAME function
    mov %rsp, %rdi
    SAVE rbp
    .cfi_rel_offset rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    and $-16, %rsp
    call \function
    mov %eax, %r11d
    mov %rbp, %rsp
    .cfi_def_cfa_register rsp
    RESTORE rbp
    .cfi_restore rbp
    RESTORE rax, rdi, rsi, rdx, r10, r8, r9
.endm

FUNCTION kw_syscall_entry
    .cfi_def_cfa rsp, 0
    .cfi_register rip, rcx
    mov %rsp, %r11
    lea -KW_RED_ZONE(%rsp), %rsp
    .cfi_adjust_cfa_offset KW_RED_ZONE
    SAVE r11, rcx
    .cfi_offset rip, -KW_RED_ZONE - 16
    SAVE r9, r8, r10, rdx, rsi, rdi, rax
    CALL_WITH_FRAME kw_syscall_diverted
    test %r11d, %r11d
    jz .Lreturn
    syscall
LABEL kw_syscall_passed
    cmp $-EFAULT, %rax
    je .Lbad_address
.Lreturn:
    .cfi_remember_state
    RESTORE rcx
    .cfi_register rip, rcx
    pop %rsp
    .cfi_def_cfa_offset 0
    jmp *%rcx
.Lbad_address: /* What was popped is still in the red zone. */
    .cfi_restore_state
    sub $CALL_SIZE, %rsp
    .cfi_adjust_cfa_offset CALL_SIZE
    CALL_WITH_FRAME kw_report_closed_buffer
    mov $-EFAULT, %rax
    jmp .Lreturn
END kw_syscall_entry

/*
 * Wraps glibc's __syscall_cancel_arch(flag, number, six arguments), whose rest is at r11. That
 * leaves the arguments where the kernel takes them.
 */
FUNCTION kw_cancellable_entry
    SAVE rsi
    .rept 2
    push 24(%rsp)
    .cfi_adjust_cfa_offset 8
    .endr
    call *%r11
    RESTORE rcx, rcx, rcx
    cmp $-EFAULT, %rax
    je 1f
    ret
1:  mov (%rsp), %r11
    SAVE rsp, r11, r9, r8, r10, rdx, rsi, rdi, rcx
    CALL_WITH_FRAME kw_report_closed_buffer
    RESTORE rcx, rcx
    mov $-EFAULT, %rax
    ret
END kw_cancellable_entry

/* Trusted: nothing. A fault between the two labels resumes at the second, with eax still 0. */
FUNCTION kw_copy_argument
    xor %eax, %eax
LABEL kw_copy_argument_start
    mov -8(%rsi, %rdx), %rcx
    mov %rcx, -8(%rdi, %rdx)
    sub $8, %rdx
    jnz kw_copy_argument_start
    inc %eax
LABEL kw_copy_argument_end
    ret
END kw_copy_argument

/* A new thread, now outside, with rsp at its struct kw_birth. It returns from its parent's call. */
FUNCTION kw_thread_born
    .cfi_undefined rip
    mov %rsp, %rdi
    call kw_thread_begin
    RESTORE rax, rdi, rsi, rdx, r10, r8, r9
    jmp kw_syscall_passed
END kw_thread_born
