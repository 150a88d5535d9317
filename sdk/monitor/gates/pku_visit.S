/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The monitor's rights open no domain. This is how it opens one for an errand, and closes it again.
 *
 * The rights that it asks for are no use to the check after the WRPKRU, since an intruder could ask
 * for the same. So the monitor proves that it was running just before, in two ways. It leaves a
 * ticket in its own memory, which works once and only for the stack that it was on. And it carries
 * a secret in a register, so that no other thread can use that ticket first.
 */
#include "sdk/monitor/gates/pku.h"

/* Leaves in r9 the address of the ticket for this stack: an operation's, or a signal handler's. */
.macro FIND_TICKET
    mov DOMAIN(KW_MONITOR, ENTRIES), %r9
    add $KW_TABLE_TICKET, %r9
    mov %rsp, %rcx
    sub DOMAIN(KW_MONITOR, STACKS), %rcx
    cmp DOMAIN(KW_MONITOR, STACKS_SIZE), %rcx
    jb 1f
    mov %rsp, %r9
    sub FIXED(SIGNAL_STACKS), %r9
    cmp FIXED(SIGNAL_STACKS_SIZE), %r9
    jae kw_gate_abuse
    and $-KW_THREAD_SIZE, %r9
    add FIXED(THREADS), %r9
    add $KW_THREAD_TICKET, %r9
1:
.endm

/* void kw_switch_rights(uint32_t rights), with every signal blocked. */
FUNCTION kw_switch_rights
    /* Trusted: everything, if the monitor's key is open. If it isn't, the ticket faults. */
    SAVE rbx, rbp, r12, r13, r14, r15, rdi
    FIND_TICKET
    mov %rsp, (%r9)
    mov DOMAIN(KW_MONITOR, ENTRIES), %r8
    mov KW_TABLE_SECRET(%r8), %r8
    mov %edi, %eax
    CLEAR ecx, edx
    wrpkru
    /* Trusted: nothing. */
    mov DOMAIN(KW_MONITOR, ENTRIES), %rcx
    cmp KW_TABLE_SECRET(%rcx), %r8
    mov $0, %r8d
    jnz kw_gate_abuse
    FIND_TICKET
    xchg %r8, (%r9)
    cmp %r8, %rsp
    jne kw_gate_abuse
    /* Trusted: the stack. */
    cmp (%rsp), %eax
    jne kw_gate_abuse
    RESTORE rdi, r15, r14, r13, r12, rbp, rbx
    ret
END kw_switch_rights
