/* SPDX-License-Identifier: Apache-2.0 */
/* Stands in for a "syscall" instruction, with the caller's rights. Changes only rax, rcx and r11. */
#include "sdk/monitor/gates/asm.h"

#define RED_ZONE 128

FUNCTION kw_syscall_entry
    .cfi_def_cfa rsp, 0
    .cfi_register rip, rcx
    mov %rsp, %r11
    lea -RED_ZONE(%rsp), %rsp
    .cfi_adjust_cfa_offset RED_ZONE
    SAVE r11, rcx
    .cfi_offset rip, -RED_ZONE - 16
    SAVE r9, r8, r10, rdx, rsi, rdi, rax
    mov %rsp, %rdi
    SAVE rbp
    .cfi_rel_offset rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    and $-16, %rsp
    call kw_syscall_diverted
    mov %eax, %r11d
    mov %rbp, %rsp
    .cfi_def_cfa_register rsp
    RESTORE rbp
    .cfi_restore rbp
    RESTORE rax, rdi, rsi, rdx, r10, r8, r9
    cmp $1, %r11d
    ja .Lclone
    jb .Ldone
    syscall
.Ldone:
    .cfi_remember_state
    RESTORE rcx
    .cfi_register rip, rcx
    pop %rsp
    .cfi_def_cfa_offset 0
    jmp *%rcx
    .cfi_restore_state

.Lclone:
    syscall
    test %rax, %rax
    jnz .Ldone
    /* The child, on its own stack: where to resume is at -8, and whether it is a thread at -16. */
    .cfi_undefined rip
    lea -16(%rsp), %rsp
    cmpq $0, (%rsp)
    je 1f
    SAVE rdi, rsi, rdx, r10, r8, r9, rbp
    mov %rsp, %rbp
    and $-16, %rsp
    call kw_thread_begin
    mov %rbp, %rsp
    RESTORE rbp, r9, r8, r10, rdx, rsi, rdi
    xor %eax, %eax
1:  mov 8(%rsp), %rcx
    lea 16(%rsp), %rsp
    jmp *%rcx
END kw_syscall_entry
