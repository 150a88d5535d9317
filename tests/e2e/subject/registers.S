/* SPDX-License-Identifier: Apache-2.0 */
/* The part of libsubject.so that decides what is in the registers. */
#define SECRET 0x5ec2e75ec2e7

    .text
    .globl subject_litter
    .type subject_litter, @function
subject_litter:
    mov $SECRET, %rcx
    .irp register, rsi, rdi, r8, r9, r10, r11
    mov %rcx, %\register
    .endr
    .irp i, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movq %rcx, %xmm\i
    .endr
    xor %eax, %eax
    xor %edx, %edx
    ret

    /* With no type, as in some hand-written libraries. */
    .globl subject_spin
subject_spin:
    mov $SECRET, %r8
    movq %r8, %xmm7
    movl $1, (%rdi)
1:  pause
    cmpl $0, (%rsi)
    je 1b
    mov $SECRET, %rcx
    movq %xmm7, %r9
    xor %rcx, %r8
    xor %rcx, %r9
    xor %eax, %eax
    or %r8, %r9
    sete %al
    ret

    .section .note.GNU-stack, "", @progbits
