/* SPDX-License-Identifier: Apache-2.0 */
/* What covered functions call. sdk/abi/shadow.h has the contracts, and gates/pku.h the rules. */
#include "sdk/monitor/gates/pku.h"

/* core/returns/faults.c finds the address in rdx. */
.macro STORE
    mov %rsp, %rdx
    btc $KW_SHADOW_BIT, %rdx
    mov %r11, (%rdx)
    mov %rbp, -8(%rdx)
.endm

/* The return address and the way back never leave their registers. */
FUNCTION kw_shadow_write
    /* Trusted: nothing. */
    mov %rax, -16(%rsp)
    mov %rcx, -24(%rsp)
    mov %rdx, -32(%rsp)
    READ_RIGHTS
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz .Linside
    xor FIXED(SHADOW_NO_WRITE), %eax
    wrpkru
LABEL kw_shadow_open
    NOT_CONFINED
    or FIXED(SHADOW_NO_WRITE), %eax
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz kw_gate_abuse
    /* Trusted: every domain is closed, and at most the shadow's key is open. */
LABEL kw_shadow_store
    STORE
LABEL kw_shadow_stored
    xor %edx, %edx
    wrpkru
LABEL kw_shadow_shut
    NOT_CONFINED
    andn FIXED(OUTSIDE), %eax, %ecx
    jnz kw_gate_abuse
    /* Trusted: the rights are those outside, or else the ones that the caller came with. */
LABEL kw_shadow_written
    mov -16(%rsp), %rax
    mov -24(%rsp), %rcx
    mov -32(%rsp), %rdx
    notrack jmp *%r10
.Linside:
LABEL kw_shadow_inside
    STORE
    jmp kw_shadow_written
LABEL kw_shadow_write_end
END kw_shadow_write

/* The fault handler reads no memory for its report, so the caller's address goes in r10. */
FUNCTION kw_shadow_mismatch
    SAVE r10
    mov 8(%rsp), %r10
LABEL kw_shadow_report
    hlt
LABEL kw_shadow_reported
    /* Only in audit mode. */
    RESTORE r10
    mov 8(%rsp), %r11
    ret
END kw_shadow_mismatch
