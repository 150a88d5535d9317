/* SPDX-License-Identifier: Apache-2.0 */
/* Holding a call, and making it again. None of this changes any rights. */
#include "sdk/monitor/gates/hold.h"
#define FRAME (KW_CALL_SIZE + 8)

/* The monitor's C leaves the vector registers alone, so a jump onwards needn't load them. */
FUNCTION kw_call_hold
    cmpl $0, %fs:KW_TCB_MARK
    jne kw_confined_hold
    /* A library's own calls to its "free" come this way too, and are many. */
    cmp $KW_MAX_ENTRIES, %r11
    jae .Lhold
    imul $KW_DETOUR_SIZE, %r11, %r10
    add kw_detour_table(%rip), %r10
    cmp KW_DETOUR_PLAIN + 8(%r10), %rdi
    jae .Lhold
    cmp KW_DETOUR_PLAIN(%r10), %rdi
    jae .Lplain
    test %rdi, %rdi
    jnz .Lhold
.Lplain:
    jmp *KW_DETOUR_TARGET(%r10)
.Lhold:
    sub $FRAME, %rsp
    .cfi_adjust_cfa_offset FRAME
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    mov %rax, KW_CALL_RAX(%rsp)
    mov %r11, KW_CALL_SELECTOR(%rsp)
    lea FRAME + 8(%rsp), %rax
    mov %rax, KW_CALL_STACK(%rsp)
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\i, KW_CALL_VECTORS + 16 * \i(%rsp)
    .endr
    mov %rsp, %rdi
    call kw_detoured
    test %rax, %rax
    jz 1f
    mov %rax, %r10
    LOAD_REGISTERS rsp
    add $FRAME, %rsp
    .cfi_adjust_cfa_offset -FRAME
    jmp *%r10
    .cfi_adjust_cfa_offset FRAME
1:  mov KW_CALL_RESULTS(%rsp), %rax
    mov KW_CALL_RESULTS + 8(%rsp), %rdx
    movups KW_CALL_VECTORS(%rsp), %xmm0
    movups KW_CALL_VECTORS + 16(%rsp), %xmm1
    add $FRAME, %rsp
    .cfi_adjust_cfa_offset -FRAME
    ret
END kw_call_hold

.macro FORWARD
    SAVE rbx
    .cfi_rel_offset rbx, 0
    sub $KW_NARROW_ARGUMENTS, %rsp
    .cfi_adjust_cfa_offset KW_NARROW_ARGUMENTS
    mov %rdi, %rbx
    movq %rsi, %xmm9
    mov %rdx, %r10
    mov KW_CALL_SELECTOR(%rbx), %r11
    LOAD_CALL
    movq %xmm9, KW_CALL_RESULTS(%rbx)
    call *KW_CALL_RESULTS(%rbx)
    STORE_RESULTS rax, rdx
.endm

.macro RETURN
    add $KW_NARROW_ARGUMENTS, %rsp
    .cfi_adjust_cfa_offset -KW_NARROW_ARGUMENTS
    RESTORE rbx
    .cfi_restore rbx
    ret
.endm

FUNCTION kw_call_forward
    FORWARD
    RETURN
END kw_call_forward

FUNCTION kw_call_catching
    .cfi_personality 0x1b, kw_catching_personality
    FORWARD
    xor %eax, %eax
LABEL kw_call_caught
    RETURN
END kw_call_catching

/* Under "keywall learn", stubs lead here: counts the call, and goes on to the domain's gate. */
FUNCTION kw_counting_gate
    SAVE rax
    mov %r11d, %eax
    shr $KW_SELECTOR_SHIFT, %eax
    lea kw_latest_calls(%rip), %r10
    mov %r11d, (%r10, %rax, 4)
    shl $4, %eax
    lea kw_counted(%rip), %r10
    add %rax, %r10
    mov (%r10), %rax
    lock incq (%rax)
    RESTORE rax
    jmp *8(%r10)
END kw_counting_gate
