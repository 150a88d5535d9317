/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The gate for a library with unknown prototypes: passes every argument register, al and the stack
 * arguments, and returns rax, rdx, xmm0, xmm1 and the x87 stack.
 */
#include "sdk/monitor/gates/pku.h"

.macro PROTECT_GATE n
    .balign 64
FUNCTION kw_protect_gate_\n
    PERSONALITY
    /* Trusted: nothing. Most other stacks lie above the domain's, which end at its slots. */
    cmp DOMAIN(\n, SLOTS), %rsp
    jb .Lprotect_low_stack_\n
.Lprotect_other_stack_\n:
    mov %rcx, %r10
    vmovq %rdx, %xmm13
    vmovq %rax, %xmm12
    ADD_HINT \n
    READ_RIGHTS
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz .Lprotect_not_outside_\n
.Lprotect_copy_\n:
    vmovups 8(%rsp), %xmm8
    vmovups 24(%rsp), %xmm9
    vmovups 40(%rsp), %xmm10
    vmovups 56(%rsp), %xmm11
.Lprotect_copied_\n:
    OPEN \n, KW_DOMAIN_BY_PROTECT
    /* Trusted: no other domain is open. */
    CLAIM \n
    jnc .Lprotect_not_free_\n
.Lprotect_claimed_\n:
    /* Trusted: rdx is a slot of this domain that no other call holds. */
    mov %rsp, KW_SLOT_CALLER_SP(%rdx)
    mov %rbx, KW_SLOT_CALLER_RBX(%rdx)
    mov %r11d, KW_SLOT_SELECTOR(%rdx)
    mov %rdx, %rbx
    .cfi_remember_state
    CFI_FROM_SLOT
    mov KW_SLOT_TOP(%rdx), %rsp
    vmovaps %xmm8, (%rsp)
    vmovaps %xmm9, 16(%rsp)
    vmovaps %xmm10, 32(%rsp)
    vmovaps %xmm11, 48(%rsp)
    LOAD_ENTRY \n, ENTRY_MASK
    mov %r10, %rcx
    vmovq %xmm13, %rdx
    vmovq %xmm12, %rax
    call *%r11
    /* Trusted: rbx and rsp, if the domain is open. If it isn't, the next line faults. */
    vmovaps %xmm0, (%rsp)
    vmovaps %xmm1, 16(%rsp)
    vzeroall
    vmovaps (%rsp), %xmm0
    vmovaps 16(%rsp), %xmm1
    cmpb $0, FIXED(AVX512)
    je 1f
    call kw_clear_avx512
1:  mov %rax, %r10
    mov %rdx, %r11
    mov KW_SLOT_CALLER_SP(%rbx), %rsp
    mov %rbx, %rsi
    mov KW_SLOT_CALLER_RBX(%rbx), %rbx
    .cfi_restore_state
    mov KW_SLOT_IDLE(%rsi), %edi
    mov %edi, KW_SLOT_STATE(%rsi)
    CLEAR r8d, r9d
    CLOSE
    /* Trusted: every domain is closed. rsi and rdi hold only the slot's address and state. */
    mov %r10, %rax
    mov %r11, %rdx
    ret

    /* The library calls its own function by a pointer. No rights change, so a lie gains nothing. */
.Lprotect_low_stack_\n:
    cmp DOMAIN(\n, STACKS), %rsp
    jb .Lprotect_other_stack_\n
    and $ENTRY_MASK, %r11d
    mov DOMAIN(\n, ENTRIES), %r10
    jmp *(%r10, %r11, 8)

.Lprotect_not_free_\n:
    lock btrl $KW_BIT_FREE_WIDE, KW_SLOT_STATE(%rdx)
    jnc .Lprotect_taken_\n
    vmovq %rsi, %xmm14
    vmovq %rdi, %xmm15
    lea 8 + KW_NARROW_ARGUMENTS(%rsp), %rsi
    mov KW_SLOT_TOP(%rdx), %rdi
    add $KW_NARROW_ARGUMENTS, %rdi
    mov $KW_WIDE_ARGUMENTS / 8, %ecx
    cld
.Lprotect_wide_copy_\n:
    rep movsq
.Lprotect_wide_copied_\n:
    vmovq %xmm14, %rsi
    vmovq %xmm15, %rdi
    jmp .Lprotect_claimed_\n

.Lprotect_taken_\n:
    FIND_SLOT \n
    mov %r10, %rcx
    vmovq %xmm13, %rdx
    vmovq %xmm12, %rax
    jmp kw_retry

.Lprotect_not_outside_\n:
    mov %r10, %rcx
    vmovq %xmm13, %rdx
    UNLESS_INSIDE \n, 1f
    LOAD_ENTRY \n, ENTRY_MASK
    vmovq %xmm12, %rax
    jmp *%r11
1:  lea kw_protect_gate_\n(%rip), %r10
    jmp kw_leave_first
END kw_protect_gate_\n

    /* The caller's stack may end before the bytes that are copied do. */
    .pushsection kw_skippable, "a"
    .long .Lprotect_copy_\n - ., .Lprotect_copied_\n - .
    .long .Lprotect_wide_copy_\n - ., .Lprotect_wide_copied_\n - .
    .popsection
.endm

.irp n, EACH_DOMAIN
PROTECT_GATE \n
.endr

    .section .data.rel.ro, "aw"
    .balign 8
LABEL kw_protect_gates
.irp n, EACH_DOMAIN
    .quad kw_protect_gate_\n
.endr
