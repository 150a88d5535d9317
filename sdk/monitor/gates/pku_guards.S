/* SPDX-License-Identifier: Apache-2.0 */
/* Every change of rights that is not a call into or out of a domain. */
#include "sdk/monitor/gates/pku.h"

#include <asm/unistd.h>

/* void kw_close_rights(void). Changes only rax, rcx and rdx. */
FUNCTION kw_close_rights
    RESET_RIGHTS
    ret
END kw_close_rights

/* Stands in for a WRPKRU in the program: sets the program's own keys, and keeps ours. */
FUNCTION kw_guard_wrpkru
    pushfq
    .cfi_adjust_cfa_offset 8
    SAVE rax, rcx, rdx, rsi
    mov FIXED(OURS), %esi
    andn %eax, %esi, %esi
    READ_RIGHTS
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz kw_guard_wrpkru_inside
    mov FIXED(OUTSIDE), %eax
    or %esi, %eax
    SET_RIGHTS
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz kw_gate_abuse
    .cfi_remember_state
LABEL kw_guard_wrpkru_done
    RESTORE rsi, rdx, rcx, rax
    popfq
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_restore_state
    /* No check could tell a domain from an intruder here, so the fault handler sets esi's bits. */
LABEL kw_guard_wrpkru_inside
    hlt
END kw_guard_wrpkru

/* Stands in for an XRSTOR from (%rdi) in the program: loads everything asked for but the rights. */
.macro XRSTOR_GUARD instruction
FUNCTION kw_guard_\instruction
    pushfq
    .cfi_adjust_cfa_offset 8
    SAVE rax
    btr $KW_XSTATE_PKRU, %eax
    \instruction (%rdi)
    bt $KW_XSTATE_PKRU, %eax
    jc kw_gate_abuse
    RESTORE rax
    popfq
    .cfi_adjust_cfa_offset -8
    ret
END kw_guard_\instruction
.endm

XRSTOR_GUARD xrstor
XRSTOR_GUARD xrstor64

/* The kernel starts every handler here, on the thread's signal stack, with all signals blocked. */
FUNCTION kw_pku_signal_entry
    .cfi_undefined rip
    mov DOMAIN(KW_MONITOR, INSIDE), %eax
    CLEAR ecx, edx
    wrpkru
    andn DOMAIN(KW_MONITOR, INSIDE), %eax, %ecx
    jnz kw_gate_abuse
    /* Trusted: nothing. A real delivery has left a fresh return address on a signal stack. */
    mov %rsp, %rax
    sub FIXED(SIGNAL_STACKS), %rax
    cmp FIXED(SIGNAL_STACKS_SIZE), %rax
    jae kw_gate_abuse
    /* Only that word: the registers in an old frame, which outside code chose, lie beside it. */
    and $KW_THREAD_SIZE - 1, %eax
    cmp FIXED(FRAME_OFFSET), %rax
    jne kw_gate_abuse
    xor %eax, %eax
    xchg %rax, (%rsp)
    lea kw_fresh_frame(%rip), %rcx
    cmp %rcx, %rax
    jne kw_gate_abuse
    jmp kw_signal_entry
END kw_pku_signal_entry

/*
 * long kw_clone_to(flags, cradle, parent_tid, child_tid, tls), for both back ends. The hooks allow
 * each of these system calls only with the monitor's rights.
 */
FUNCTION kw_clone_to
    mov %rcx, %r10
    mov $__NR_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  /* The child, with every signal blocked. Trusted: rsp is its cradle. */
    .cfi_undefined rip
    mov %rsp, %rdi
    xor %esi, %esi
    mov $__NR_sigaltstack, %eax
    syscall
    test %rax, %rax
    jnz kw_gate_abuse
    mov KW_CRADLE_BIRTH(%rsp), %rsp
    CLEAR ebx, ebp, r12d, r13d, r14d, r15d
    cmpb $0, FIXED(THREAD_RIGHTS)
    je kw_thread_born
    vzeroall
    CLOSE
    jmp kw_thread_born
END kw_clone_to

/* The fault handler reports whoever arrives here, and ends the process. */
FUNCTION kw_gate_abuse
    .cfi_undefined rip
    hlt
    jmp kw_gate_abuse
END kw_gate_abuse
