/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The gate for code that was written for one: passes six integers and returns one, and resets the
 * flags and MXCSR. It reads nothing through the caller's stack pointer.
 */
#include "sdk/monitor/gates/pku.h"

.macro STRICT_GATE name, n, entry_mask
    .balign 64
FUNCTION \name
    /* Trusted: nothing. */
    mov %rcx, %r10
    vmovq %rdx, %xmm13
    ADD_HINT \n
    READ_RIGHTS
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz .Lstrict_not_outside_\n
    OPEN \n, KW_DOMAIN_BY_STRICT
    /* Trusted: no other domain is open. */
    CLAIM \n
    jnc .Lstrict_taken_\n
    /* Trusted: rdx is a slot of this domain that no other call holds. */
    mov %rsp, KW_SLOT_CALLER_SP(%rdx)
    mov KW_SLOT_TOP(%rdx), %rsp
    /* No unwinder may carry the domain's rights past this frame. */
    .cfi_remember_state
    .cfi_undefined rip
    pushq $0
    popfq
    stmxcsr KW_SLOT_CALLER_MXCSR(%rdx)
    ldmxcsr FIXED(MXCSR)
    and $\entry_mask, %r11d
    mov DOMAIN(\n, ENTRIES), %rax
    mov %r10, %rcx
    vmovq %xmm13, %rdx
    call *(%rax, %r11, 8)
    /* Trusted: the top of the stack names its slot, if the domain is open. */
    mov (%rsp), %rsi
    vzeroall
    cmpb $0, FIXED(AVX512)
    je 1f
    call kw_clear_avx512
1:  ldmxcsr KW_SLOT_CALLER_MXCSR(%rsi)
    mov KW_SLOT_CALLER_SP(%rsi), %rsp
    .cfi_restore_state
    movl $1 << KW_BIT_FREE, KW_SLOT_STATE(%rsi)
    mov %rax, %r11
    CLEAR edi, r8d, r9d, r10d
    CLOSE
    /* Trusted: every domain is closed. rsi holds only the slot's address. */
    mov %r11, %rax
    ret

.Lstrict_taken_\n:
.if \n == KW_MONITOR
    /* Honest callers hold the monitor's lock. */
    jmp kw_gate_abuse
.else
    FIND_SLOT \n
    mov %r10, %rcx
    vmovq %xmm13, %rdx
    jmp kw_retry
.endif

.Lstrict_not_outside_\n:
    mov %r10, %rcx
    vmovq %xmm13, %rdx
    UNLESS_INSIDE \n, 1f
    LOAD_ENTRY \n, \entry_mask
    jmp *%r11
1:  lea \name(%rip), %r10
    jmp kw_leave_scrubbed
END \name
.endm

STRICT_GATE kw_monitor_gate, KW_MONITOR, 0
.irp n, EACH_DOMAIN
STRICT_GATE kw_strict_gate_\n, \n, ENTRY_MASK
.endr

    .section .data.rel.ro, "aw"
    .balign 8
LABEL kw_strict_gates
.irp n, EACH_DOMAIN
    .quad kw_strict_gate_\n
.endr
