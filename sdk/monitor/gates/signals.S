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

/*
 * A handler returns here, with rsp at its struct kw_context. The fault brings the thread back to
 * its signal stack, where the monitor decides what is restored.
 */
FUNCTION kw_signal_return_padding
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
    nop
LABEL kw_signal_return
    hlt
END kw_signal_return_padding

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
