/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The gate of a confined library, which takes rights away. The library can write its own stack, its
 * thread-local storage and any register but the thread pointer, and can jump to any byte here. So
 * the way back is kept in the strand that has that pointer, and on the program's stack.
 *
 * A signal takes the thread for inside as long as its thread pointer is a strand's. So that changes
 * first on the way in, and last on the way out.
 */
#include "sdk/monitor/gates/hold.h"
#include "sdk/monitor/gates/pku.h"


/* Turns a domain's number in r11d into its kw_lowering. Changes rcx. */
.macro FIND_LOWERING
    and $KW_LOWERINGS - 1, %r11d
    shl $KW_LOWERING_SHIFT, %r11d
    lea kw_lowerings(%rip), %rcx
    add %rcx, %r11
.endm

/* Turns the rights in eax into those of the domain with the number in r11d. Clears ecx and edx. */
.macro LOWERED_RIGHTS
    mov %r11d, %edx
    FIND_LOWERING
    and KW_LOWERING_KEPT(%r11), %eax
    mov KW_LOWERING_OPENED(%r11), %ecx
    not %ecx
    or %ecx, %eax
    mov %edx, %r11d
    CLEAR ecx, edx
.endm

/* After a WRPKRU: it has opened no more than that domain may have. */
.macro CHECK_LOWERED
    FIND_LOWERING
    or KW_LOWERING_OPENED(%r11), %eax
    inc %eax
    jnz kw_gate_abuse
.endm

/* Raises the fence in r10, and takes the rights in eax, if the thread pointer is that domain's. */
.macro FENCE_AND_LOWER label
LABEL \label
    movb $1, (%r10)
    .if . - \label - KW_FENCING_SIZE
    .error "KW_FENCING_SIZE"
    .endif
    wrpkru
    CHECK_LOWERED
    rdfsbase %rcx
    sub KW_LOWERING_ARENA(%r11), %rcx
    cmp KW_LOWERING_ARENA + 8(%r11), %rcx
    jae kw_gate_abuse
.endm

/* Enters the strand in r11, from the gate's frame. Changes rax, rcx, rdx, r10 and r11. */
.macro LOWER label
    mov (%r11), %rax
    call kw_set_thread_pointer
    mov KW_STRAND_FENCE(%r11), %r10
    mov %rax, KW_FENCE_THREAD_POINTER(%r10)
    READ_RIGHTS
    mov %eax, KW_GATE_RIGHTS(%rsp)
    mov %eax, %fs:KW_TCB_RIGHTS
    movzbl KW_STRAND_NUMBER(%r11), %r11d
    LOWERED_RIGHTS
    FENCE_AND_LOWER \label
.endm

/* Returns to the caller's rights, stack and thread pointer. Changes rax, rcx, rdx, r10 and r11. */
.macro RAISE
    mov %fs:KW_TCB_RIGHTS, %eax
1:  CLEAR ecx, edx
    wrpkru
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz kw_gate_abuse
    /* Trusted: every other domain is closed. The library can write both of those hints. */
    movl %fs:KW_TCB_STRAND, %r11d
    and $KW_MAX_STRANDS - 1, %r11d
    shl $KW_STRAND_SHIFT, %r11
    lea kw_strands(%rip), %r10
    add %r10, %r11
    rdfsbase %rdx
    cmp (%r11), %rdx
    jne kw_gate_abuse
    /* Trusted: r11 is this thread's strand. */
    mov KW_STRAND_LOCAL(%r11), %r10
    mov KW_LOCAL_CONFINED_SP(%r10), %rsp
    cmp KW_GATE_RIGHTS(%rsp), %eax
    mov KW_GATE_RIGHTS(%rsp), %eax
    jne 1b
    mov KW_STRAND_FENCE(%r11), %r10
    movb $0, (%r10)
    mov KW_STRAND_PROGRAMS_POINTER(%r11), %rax
    call kw_set_thread_pointer
    cld
    cmpb $0, KW_STRAND_IS_BLIND(%r11)
    je 2f
    mov %rsp, %rax
    call .Lcalm
2:
.endm

/* void kw_confined_calm(gate_frame): undoes flags and pending exceptions that the library left. */
FUNCTION kw_confined_calm
    mov %rdi, %rax
.Lcalm:
    pushq $0
    popfq
    fnclex
    emms
    ldmxcsr (%rax)
    fldcw 4(%rax)
    ret
END kw_confined_calm

/* void kw_confined_gate(call, target, stack, strand) */
FUNCTION kw_confined_gate
    .cfi_undefined rip
    SAVE rbx, rbp, r12, r13, r14, r15, rdi, rdi, rdi
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    mov KW_STRAND_LOCAL(%rcx), %rax
    mov %rsp, KW_LOCAL_CONFINED_SP(%rax)
    mov %rdi, %rbx
    mov %rsi, %r12
    mov %rdx, %r13
    mov %rcx, %r11
    LOAD_CALL r13
    mov %rax, %rbp
    mov %rcx, %r14
    mov %rdx, %r15
    LOWER kw_confined_entering
    mov %r13, %rsp
    mov %rbp, %rax
    mov %r14, %rcx
    mov %r15, %rdx
    CLEAR ebx, ebp, r10d, r11d, r13d, r14d, r15d
    call *%r12
LABEL kw_confined_returned
    /* Trusted: no register. */
    mov %rax, %r12
    mov %rdx, %r13
    RAISE
.Lreturn:
    ldmxcsr (%rsp)
    fldcw 4(%rsp)
    RESTORE rbx, rbx, rbx
    STORE_RESULTS r12, r13
    RESTORE r15, r14, r13, r12, rbp, rbx
    ret
END kw_confined_gate

/*
 * Runs kw_confined_left(rdi, rsi) outside. That returns the strand to go back to, or NULL to return
 * from the gate instead.
 */
.macro LEAVE label
    SAVE rbx, rbx
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    mov %rsp, %rbx
    RAISE
    call kw_confined_left
    test %rax, %rax
    jz .Lreturn
    mov %rax, %r11
    CLEAR esi, edi, r8d, r9d
    LOWER \label
    mov %rbx, %rsp
    ldmxcsr (%rsp)
    fldcw 4(%rsp)
    RESTORE rbx, rbx
.endm

/* A stub leads here from inside. Leaves with a struct kw_held_call, and the vectors as they are. */
FUNCTION kw_confined_hold
    .cfi_undefined rip
    SAVE r11, rax, r9, r8, rcx, rdx, rsi, rdi
    mov %rsp, %rdi
    mov $KW_LEFT_FOR_CALL, %esi
    LEAVE kw_confined_called
    RESTORE rdi, rsi, rdx, rcx, r8, r9, rax, r11
    test %r11, %r11
    jnz 1f
    ret
1:  jmp *%r11
END kw_confined_hold

/* A kw_service_function. */
FUNCTION kw_runtime_service
    .cfi_undefined rip
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    RESTORE rcx
/* Acts like a "syscall" instruction that returns to rcx. The fence sends each one here. */
LABEL kw_runtime_syscall
    mov %rsp, %r11
    lea -KW_RED_ZONE(%rsp), %rsp
    SAVE r11, rcx, r9, r8, r10, rdx, rsi, rdi, rax
    mov %rsp, %rdi
    mov $KW_LEFT_FOR_SYSCALL, %esi
    LEAVE kw_confined_served
    RESTORE rax, rdi, rsi, rdx, r10, r8, r9, rcx, rsp
    jmp *%rcx
END kw_runtime_service

/* A signal returns here, with the rights outside and the registers for FENCE_AND_LOWER. */
FUNCTION kw_confined_resume
    .cfi_undefined rip
    FENCE_AND_LOWER kw_confined_resuming
    rdfsbase %rsp
    add $KW_TCB_RESUMED, %rsp
    RESTORE rax, rcx, rdx, r10, r11
    popfq
    pop %rsp
    jmp *%fs:KW_TCB_RESUMED + 56
LABEL kw_confined_resume_end
END kw_confined_resume

/* long kw_lowered_syscall(frame, domain_number). A library that jumps here meets its fence. */
FUNCTION kw_lowered_syscall
    SAVE rbx, r12, r13
    mov %esi, %r11d
    mov (%rdi), %rbx
    mov 16(%rdi), %rsi
    mov 24(%rdi), %r13
    mov 32(%rdi), %r10
    mov 40(%rdi), %r8
    mov 48(%rdi), %r9
    mov 8(%rdi), %rdi
    READ_RIGHTS
    mov %eax, %r12d
    LOWERED_RIGHTS
    wrpkru
    CHECK_LOWERED
    mov %rbx, %rax
    mov %r13, %rdx
LABEL kw_lowered_call
    syscall
    mov %rax, %rbx
    mov %r12d, %eax
    CLEAR ecx, edx
    SET_RIGHTS
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz kw_gate_abuse
    mov %rbx, %rax
    RESTORE r13, r12, rbx
    ret
END kw_lowered_syscall

/* kw_runtime_begin(stack, code): as the kernel starts a program, or returns from clone. */
FUNCTION kw_runtime_begin
    .cfi_undefined rip
    mov %rdi, %rsp
    CLEAR eax, edx, ebp
    jmp *%rsi
END kw_runtime_begin

/* Whoever sets the thread pointer steers what a domain reads there, so see kw_close_runtime_gate(). */
    .balign 4096, 0xcc
FUNCTION kw_load_thread_pointer
    mov %rdi, %rax
LABEL kw_set_thread_pointer
    wrfsbase %rax
    /* A blind library faults here, and the handler sees that the pointer isn't its fence's. */
    testb $0, FIXED(OUTSIDE)
    ret
END kw_load_thread_pointer
    .balign 4096, 0xcc
