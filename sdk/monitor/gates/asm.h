/* SPDX-License-Identifier: Apache-2.0 */
/* Macros for the monitor's assembly. */
#ifndef KEYWALL_MONITOR_GATES_ASM_H
#define KEYWALL_MONITOR_GATES_ASM_H

#include "sdk/monitor/base/layout.h"

/* clang-format off */
#ifdef __ASSEMBLER__

#define FIXED(field) kw_fixed + KW_FIXED_##field(%rip)
#define DOMAIN(n, field) kw_fixed + KW_FIXED_DOMAINS + (n) * KW_DOMAIN_SIZE + KW_DOMAIN_##field(%rip)

.macro LABEL name
    .globl \name
    .hidden \name
\name:
.endm

.macro FUNCTION name
    .balign 16
    .type \name, @function
    LABEL \name
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro SAVE registers:vararg
    .irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
.endm

.macro RESTORE registers:vararg
    .irp register, \registers
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
.endm

.macro CLEAR registers:vararg
    .irp register, \registers
    xor %\register, %\register
    .endr
.endm

/* All that a call may pass in general registers, with a gate's selector and target. */
#define ARGUMENTS rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
#define ARGUMENTS_REVERSED r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
#define ARGUMENTS_SIZE 72

/*
 * For a frame on a domain's stack with its slot in rbx.
 * CFA = slot->caller_sp + 8, and the caller's rbx is saved in slot->caller_rbx.
 */
.macro CFI_FROM_SLOT
    .cfi_escape 0x0f, 5, 0x73, KW_SLOT_CALLER_SP, 0x06, 0x23, 8
    .cfi_escape 0x10, 3, 2, 0x73, KW_SLOT_CALLER_RBX
.endm

/* Encoded as a 32-bit offset from itself. */
#define PERSONALITY .cfi_personality 0x1b, kw_gate_personality

.section .note.GNU-stack, "", @progbits
.text

#endif
/* clang-format on */

#endif
