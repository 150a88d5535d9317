/* SPDX-License-Identifier: Apache-2.0 */
/*
 * dlopen and its like act for the object that their return address lies in. When a protected
 * function ends by jumping to one, that is a gate, and so the monitor. These stand-ins then return
 * by way of a "ret" in the object that called the gate. None of this changes any rights.
 */
#include "sdk/monitor/gates/asm.h"

.macro STAND_IN name, number
FUNCTION kw_\name
    mov kw_by_caller + 8 * \number(%rip), %r11
    jmp kw_as_true_caller
END kw_\name
.endm

STAND_IN dlopen, 0
STAND_IN dlmopen, 1
STAND_IN dlsym, 2
STAND_IN dlvsym, 3
STAND_IN dl_iterate_phdr, 4

/* Calls r11 with three arguments. */
FUNCTION kw_as_true_caller
    SAVE rdi, rsi, rdx, r11, r11
    mov 40(%rsp), %rdi
    call kw_true_return
    RESTORE r11, r11, rdx, rsi, rdi
    test %rax, %rax
    jz 1f
    lea 2f(%rip), %rcx
    SAVE rcx, rax
    .cfi_adjust_cfa_offset -16
1:  jmp *%r11
2:  ret
END kw_as_true_caller
