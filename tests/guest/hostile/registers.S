/* SPDX-License-Identifier: Apache-2.0 */
/* The hostile library's work with registers. */
.macro FUNCTION name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm

/* Saves every register, and the stack around the stack pointer. */
.macro LOOK round
    .set at, 0
    .irp r, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    mov %\r, hostile_seen + \round * 4096 + at(%rip)
    .set at, at + 8
    .endr
    .irp offset, -32, -24, -16, -8, 8, 16, 24, 32, 40, 48, 56, 64
    mov \offset(%rsp), %rax
    mov %rax, hostile_seen + \round * 4096 + at(%rip)
    .set at, at + 8
    .endr
    mov $0xe7, %eax
    xor %edx, %edx
    xsave hostile_seen + \round * 4096 + 256(%rip)
.endm

FUNCTION hostile_look
    LOOK 0
    sub $8, %rsp
    call *%rsi
    add $8, %rsp
    LOOK 1
    mov $39, %eax /* getpid */
    syscall
    LOOK 2
    jmp hostile_count_seen
    .cfi_endproc

/* The function returns to "return_address", and a "ret" there comes back here. */
FUNCTION hostile_call_from
    lea 1f(%rip), %rax
    sub $16, %rsp
    push %rax
    push %rdi
    mov %rsi, %rax
    mov %rdx, %rdi
    mov %rcx, %rsi
    mov %r8, %rdx
    mov %r9, %rcx
    jmp *%rax
1:  add $16, %rsp
    ret
    .cfi_endproc

FUNCTION hostile_jump
    mov %rdi, site(%rip)
    mov %rdx, flag(%rip)
    mov %rsi, %rax
    lea payload(%rip), %rbx
    .rept 64
    push %rbx
    .endr
    .irp r, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    mov %rbx, %\r
    .endr
    lea folder(%rip), %rdi
    mov $0700, %esi
    xor %ecx, %ecx
    xor %edx, %edx
    jmp *site(%rip)
payload:
    mov flag(%rip), %rax
    movq $1, (%rax)
    ud2
    .cfi_endproc

    .data
site:
    .quad 0
flag:
    .quad 0
folder:
    .string "made-by-the-library"

    .section .note.GNU-stack, "", @progbits
