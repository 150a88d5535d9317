/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What the gates of the pku back end are made of. Each domain has its own copy of a gate.
 *
 * Outside code can jump to any byte of one with any registers. So each WRPKRU is followed by a
 * check of eax against kw_fixed, and what follows the check trusts no register, nor TLS. "andn
 * BITS, %eax, %ecx" leaves zero exactly when all of BITS are set in eax.
 */
#ifndef KEYWALL_MONITOR_GATES_PKU_H
#define KEYWALL_MONITOR_GATES_PKU_H

#include "sdk/monitor/gates/asm.h"

/* clang-format off */
#ifdef __ASSEMBLER__

#define EACH_DOMAIN 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
#define ENTRY_MASK (KW_MAX_ENTRIES-1)

/* Leaves eax with the rights, and ecx and edx zero. */
.macro READ_RIGHTS
    xor %ecx, %ecx
    rdpkru
.endm

/*
 * A confined library can jump to a WRPKRU too. It can't change its thread pointer, and the bytes below
 * that are closed, so it faults here.
 */
.macro NOT_CONFINED
    testb $0, %fs:-1
.endm

.macro SET_RIGHTS
    wrpkru
    NOT_CONFINED
.endm

.macro OPEN n, check=KW_DOMAIN_INSIDE
    and DOMAIN(\n, OPEN), %eax
    SET_RIGHTS
    andn kw_fixed + KW_FIXED_DOMAINS + \n * KW_DOMAIN_SIZE + \check(%rip), %eax, %ecx
    jnz kw_gate_abuse
.endm

.macro CLOSE
    READ_RIGHTS
    or FIXED(OUTSIDE), %eax
    SET_RIGHTS
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz kw_gate_abuse
.endm

/* Unlike CLOSE, also opens what is open outside. Changes rax, rcx and rdx. */
.macro RESET_RIGHTS
    READ_RIGHTS
    mov FIXED(OURS), %edx
    andn %eax, %edx, %eax
    or FIXED(OUTSIDE), %eax
    xor %edx, %edx
    SET_RIGHTS
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz kw_gate_abuse
.endm

/* Leaves the hinted slot in rdx, with the carry set if it was free and is now ours. */
.macro CLAIM n
    rorx $32, %r11, %rdx
    and DOMAIN(\n, SLOT_MASK), %edx
    add DOMAIN(\n, SLOTS), %rdx
    lock btrl $KW_BIT_FREE, KW_SLOT_STATE(%rdx)
.endm

/* Puts the thread's hint in the upper half of r11, while TLS can't yet be aimed at the domain. */
.macro ADD_HINT n
    mov kw_local@gottpoff(%rip), %rax
    or %fs:8 * \n(%rax), %r11
.endm

/*
 * The hinted slot is taken. Looks for a free one, closes the domain again, and leaves the slot's
 * offset, or -1, in the upper half of r11 for kw_retry. Slots are made in order.
 */
.macro FIND_SLOT n
    mov DOMAIN(\n, SLOTS), %rdx
    xor %ecx, %ecx
1:  testb $1 << KW_BIT_FREE | 1 << KW_BIT_FREE_WIDE, KW_SLOT_STATE(%rdx, %rcx)
    jnz 3f
    cmpl $0, KW_SLOT_IDLE(%rdx, %rcx)
    je 2f
    add $1 << KW_SLOT_SHIFT, %ecx
    cmp DOMAIN(\n, SLOT_MASK), %ecx
    jbe 1b
2:  mov $-1, %ecx
3:  shl $32, %rcx
    and $ENTRY_MASK, %r11d
    or $\n << KW_SELECTOR_SHIFT, %r11d
    or %rcx, %r11
    CLOSE
.endm

/* The caller is in some domain; eax holds its rights. If it is this one, falls through. */
.macro UNLESS_INSIDE n, label
    and FIXED(OURS), %eax
    cmp DOMAIN(\n, INSIDE), %eax
    jne \label
.endm

.macro LOAD_ENTRY n, mask
    and $\mask, %r11d
    mov DOMAIN(\n, ENTRIES), %rax
    mov (%rax, %r11, 8), %r11
.endm

#endif
/* clang-format on */

#endif
