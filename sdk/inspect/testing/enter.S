/* SPDX-License-Identifier: Apache-2.0 */
/* void enter_sample(void): calls sample_entry with sample_registers, and stores them back. */

    .set FLAGS, 16 * 8
    .set VECTORS, FLAGS + 8

.macro each_register action
    .set number, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    \action %\name, sample_registers + 8 * number
    .set number, number + 1
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    \action\()_vector %xmm\number, sample_registers + VECTORS + 16 * \number
    .endr
.endm

.macro load register, place:vararg
    mov \place(%rip), \register
.endm
.macro load_vector register, place:vararg
    movdqu \place(%rip), \register
.endm
.macro store register, place:vararg
    mov \register, \place(%rip)
.endm
.macro store_vector register, place:vararg
    movdqu \register, \place(%rip)
.endm

    .text
    .globl enter_sample
    .type enter_sample, @function
enter_sample:
    .cfi_startproc
    .cfi_undefined rip
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .endr
    mov %rsp, own_stack(%rip)
    pushq sample_registers + FLAGS(%rip)
    popfq
    each_register load
    call *sample_entry(%rip)
    each_register store
    mov own_stack(%rip), %rsp
    pushfq
    popq sample_registers + FLAGS(%rip)
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret
    .cfi_endproc
    .size enter_sample, . - enter_sample

    .lcomm own_stack, 8
    .section .note.GNU-stack, "", @progbits
