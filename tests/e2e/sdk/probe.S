/* SPDX-License-Identifier: Apache-2.0 */
/* Each counts the secret in what it can see: its registers, and the 64 bytes of stack arguments. */
.macro COUNT_IN operand
    cmp \operand, %rax
    jne 1f
    incq found(%rip)
1:
.endm

    .text
/* long secrets_on_entry(void) */
    .globl secrets_on_entry
secrets_on_entry:
    movq $0, found(%rip)
    movabs $0x5ec2e75ec2e7, %rax
    .irp offset, 8, 16, 24, 32, 40, 48, 56, 64
    COUNT_IN \offset(%rsp)
    .endr
count_registers:
    movabs $0x5ec2e75ec2e7, %rax
    .irp register, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    COUNT_IN %\register
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movq %xmm\n, %rcx
    COUNT_IN %rcx
    .endr
    mov found(%rip), %rax
    ret

/* long secrets_after(long (*function)(void)) */
    .globl secrets_after
secrets_after:
    push %rax
    call *%rdi
    pop %rax
    movq $0, found(%rip)
    jmp count_registers

    .lcomm found, 8
    .section .note.GNU-stack, "", @progbits
