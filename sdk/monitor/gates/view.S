/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The gates of the mprotect back end. Any code can call mprotect, so these guard against memory
 * bugs, not against a hijacked caller. The C that they call leaves the vector registers alone.
 */
#include "sdk/monitor/gates/asm.h"

/* Clears the vector registers from "first" up, and the upper halves of all. */
.macro CLEAR_VECTORS first
    .irp i, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if \i >= \first
    pxor %xmm\i, %xmm\i
    .endif
    .endr
    cmpb $0, FIXED(AVX)
    je 1f
    vzeroupper
    cmpb $0, FIXED(AVX512)
    je 1f
    call kw_clear_avx512
1:
.endm

FUNCTION kw_view_gate
    PERSONALITY
    mov kw_local@gottpoff(%rip), %r10
    movzbl %fs:KW_LOCAL_VIEW(%r10), %r10d
    sub $1, %r10d
    jnc .Lnot_outside
    SAVE ARGUMENTS
    mov %r11d, %edi
    lea ARGUMENTS_SIZE(%rsp), %rsi
    mov %rbx, %rdx
    call kw_view_enter
    mov %rdx, (%rsp) /* Comes back as r11. */
    mov %rax, 8(%rsp) /* As r10. */
    RESTORE ARGUMENTS_REVERSED
    mov %r10, %rbx
    .cfi_remember_state
    CFI_FROM_SLOT
    mov KW_SLOT_TOP(%rbx), %rsp
    call *%r11
    CLEAR_VECTORS 2
    mov %rbx, %rdi
    mov KW_SLOT_CALLER_SP(%rdi), %rsp
    mov KW_SLOT_CALLER_RBX(%rdi), %rbx
    .cfi_restore_state
    /* The C below may spill any register to the caller's stack. */
    CLEAR ecx, esi, r8d, r9d, r10d, r11d
    SAVE rax, rdx, rdx
    call kw_view_leave
    RESTORE rdx, rdx, rax
    CLEAR ecx, esi, edi, r8d, r9d, r10d, r11d
    ret

.Lnot_outside:
    shl $KW_SELECTOR_SHIFT, %r10d
    xor %r11d, %r10d
    cmp $KW_MAX_ENTRIES, %r10d
    jae 1f
    /* Already in this domain: r10 is the entry's number. */
    shr $KW_SELECTOR_SHIFT, %r11d
    imul $KW_DOMAIN_SIZE, %r11d
    add .Ldomains(%rip), %r11
    mov KW_DOMAIN_ENTRIES(%r11), %r11
    jmp *(%r11, %r10, 8)
1:  lea kw_view_gate(%rip), %r10
    jmp kw_view_callout
END kw_view_gate

/* As kw_callout_N in pku_callout.S. */
FUNCTION kw_view_callout
    .cfi_undefined rip
    SAVE rbx, rbp, r12, r13, r14, r15
    mov %rsp, %rbx
    SAVE ARGUMENTS
    mov %rsp, %rdi
    call kw_view_caller_sp
    sub $KW_NARROW_ARGUMENTS, %rax
    and $-16, %rax
    mov %rax, %r12
    RESTORE ARGUMENTS_REVERSED
    mov %r12, %rsp
    .irp offset, 0, 16, 32, 48
    movups 56 + \offset(%rbx), %xmm8
    movaps %xmm8, \offset(%rsp)
    .endr
    CLEAR ebp, r13d, r14d, r15d
    SAVE ARGUMENTS, rbp
    CLEAR_VECTORS 8
    call kw_view_step_out
    mov %eax, %r12d
    RESTORE rbp, ARGUMENTS_REVERSED
    call *%r10
    mov %rax, %r13
    mov %rdx, %r14
    mov %r12d, %edi
    call kw_view_step_in
    mov %r13, %rax
    mov %r14, %rdx
    mov %rbx, %rsp
    RESTORE r15, r14, r13, r12, rbp, rbx
    ret
END kw_view_callout
LABEL kw_view_callout_end

/* Calls the monitor's dispatcher on the monitor's stack, which the caller has opened. */
FUNCTION kw_call_on_stack
    .cfi_undefined rip
    SAVE rbx
    mov DOMAIN(KW_MONITOR, SLOTS), %rbx
    mov %rsp, KW_SLOT_CALLER_SP(%rbx)
    mov KW_SLOT_TOP(%rbx), %rsp
    call kw_dispatch
    mov KW_SLOT_CALLER_SP(%rbx), %rsp
    RESTORE rbx
    ret
END kw_call_on_stack

    .section .data.rel.ro, "aw"
    .balign 8
.Ldomains:
    .quad kw_fixed + KW_FIXED_DOMAINS

/* Every domain has the same gates here. */
.macro FOR_EACH_DOMAIN table, gate
LABEL \table
    .rept KW_MONITOR
    .quad \gate
    .endr
.endm
FOR_EACH_DOMAIN kw_view_gates, kw_view_gate
FOR_EACH_DOMAIN kw_view_strict_gates, kw_view_strict_gate
FOR_EACH_DOMAIN kw_view_callouts, kw_view_callout
