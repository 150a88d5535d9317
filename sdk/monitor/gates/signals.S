/* SPDX-License-Identifier: Apache-2.0 */
/* Where signals enter the monitor, and where the program's handlers return to. */
#include "sdk/monitor/gates/asm.h"

#include <asm/unistd.h>

/* rsp points at the kernel's frame. Trusted: the frame; on pku, kw_pku_signal_entry saw to it. */
FUNCTION kw_signal_entry
    .cfi_undefined rip
    pushq $0
    popfq
    mov %rsp, %rdi
    sub $8, %rsp
    call kw_signal_arrived
    add $16, %rsp
/* Only ever a marker: the kernel writes this address into each frame that it makes for us. */
LABEL kw_fresh_frame
    mov $__NR_rt_sigreturn, %eax
    syscall
    hlt
END kw_signal_entry

/* DWARF register "number" is saved "offset" bytes above rsp, the offset in two LEB128 bytes. */
.macro SAVED_AT number, offset
    .cfi_escape 0x10, \number, 3, 0x77, (\offset & 0x7f) | 0x80, \offset >> 7
.endm

/* With rsp at a struct kw_context, the caller is the code that the signal interrupted. */
.macro CFI_FROM_CONTEXT
    .cfi_signal_frame
    .cfi_escape 0x0f, 4, 0x77, 0xa0, 0x01, 0x06 /* CFA = the saved rsp, at 160. */
    SAVED_AT 8, 40
    SAVED_AT 9, 48
    SAVED_AT 10, 56
    SAVED_AT 11, 64
    SAVED_AT 12, 72
    SAVED_AT 13, 80
    SAVED_AT 14, 88
    SAVED_AT 15, 96
    SAVED_AT 5, 104
    SAVED_AT 4, 112
    SAVED_AT 6, 120
    SAVED_AT 3, 128
    SAVED_AT 1, 136
    SAVED_AT 0, 144
    SAVED_AT 2, 152
    SAVED_AT 7, 160
    SAVED_AT 16, 168
.endm

/*
 * A handler returns here, with rsp at its struct kw_context. The fault brings the thread back to
 * its signal stack, where the monitor decides what is restored.
 */
FUNCTION kw_signal_return_padding
    CFI_FROM_CONTEXT
    nop
LABEL kw_signal_return
    hlt
END kw_signal_return_padding

#define SIG_SETMASK 2
#define CONTEXT_REGISTER(number) (40 + 8 * (number))(%rsp)
#define CONTEXT_FP 224(%rsp)
#define FP_FEATURES 472
#define REGISTER_SP 15
#define REGISTER_IP 16
#define REGISTER_FLAGS 17
#define LOADED_REGISTERS r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx

/*
 * On pku, a handler that interrupted no domain returns here instead, and needs no second signal.
 * Trusted: nothing. It runs with the rights outside, and the two guards keep it so.
 */
FUNCTION kw_own_return_padding
    CFI_FROM_CONTEXT
    nop
LABEL kw_own_return
    mov %rsp, %rdi
    call kw_leave_handler
    test %rdx, %rdx
    js kw_signal_return
    mov %rax, %rsi
    mov %edx, %r8d
    mov CONTEXT_FP, %rdi
    mov FP_FEATURES(%rdi), %eax
    mov FP_FEATURES + 4(%rdi), %edx
    call kw_guard_xrstor64
    mov %r8d, %eax
    call kw_guard_wrpkru

    /* The flags and rip go just below the interrupted code's red zone, where the frame ends. */
    mov %rsi, -8(%rsp)
    mov CONTEXT_REGISTER(REGISTER_SP), %rcx
    sub $KW_RED_ZONE + 16, %rcx
    mov %rcx, -16(%rsp)
    mov CONTEXT_REGISTER(REGISTER_FLAGS), %rax
    mov %rax, (%rcx)
    mov CONTEXT_REGISTER(REGISTER_IP), %rax
    mov %rax, 8(%rcx)

    mov $SIG_SETMASK, %edi
    lea -8(%rsp), %rsi
    xor %edx, %edx
    mov $8, %r10d
    mov $__NR_rt_sigprocmask, %eax
    syscall
/* A signal that comes from here on finds the return finished for it, so frames don't pile up. */
LABEL kw_own_return_unmasked
    test %eax, %eax
    jnz kw_gate_abuse
    .set number, 0
    .irp register, LOADED_REGISTERS
    mov CONTEXT_REGISTER(number), %\register
    .set number, number + 1
    .endr
    mov -16(%rsp), %rsp
LABEL kw_own_return_last
    .cfi_def_cfa rsp, KW_RED_ZONE + 16
    .cfi_val_offset rsp, 0
    .cfi_offset rip, -KW_RED_ZONE - 8
    .irp register, LOADED_REGISTERS
    .cfi_same_value \register
    .endr
    popfq
    .cfi_adjust_cfa_offset -8
    ret $KW_RED_ZONE
END kw_own_return_padding

/* The two handlers of the probe in entry/signal_stacks.c. The first may have no usable stack. */
FUNCTION kw_probe_delivered
    .cfi_undefined rip
    mov %rsp, %rax
    mov kw_probe_sp(%rip), %rsp
    jmp .Lprobe_done
END kw_probe_delivered

FUNCTION kw_probe_refused
    .cfi_undefined rip
    mov kw_probe_sp(%rip), %rsp
    xor %eax, %eax
    jmp .Lprobe_done
END kw_probe_refused

/* kw_probe_signal(pid, tid, signal): the first one's frame, or 0. Neither returns to the kernel. */
FUNCTION kw_probe_signal
    SAVE rbx, rbp, r12, r13, r14, r15
    mov %rsp, kw_probe_sp(%rip)
    mov $__NR_tgkill, %eax
    syscall
    xor %eax, %eax
.Lprobe_done:
    RESTORE r15, r14, r13, r12, rbp, rbx
    ret
END kw_probe_signal

    .section .kw_plain, "aw"
    .balign 8
kw_probe_sp:
    .quad 0
