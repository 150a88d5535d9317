/* SPDX-License-Identifier: Apache-2.0 */
/*
 * long kw_ask_for_pages(start, size): how a domain has its heap extended under the hooks. It holds
 * the heap's lock, so it can't call out through code that it doesn't trust. It faults instead, and
 * the monitor's handler answers in rax. None of this changes any rights.
 */
#include "sdk/monitor/gates/asm.h"

FUNCTION kw_ask_for_pages
    /* Before Linux 6.12 others can read the frame, so it must hold nothing of the domain's. */
    SAVE rbx, rbp, r12, r13, r14, r15
    CLEAR eax, ebx, ecx, edx, ebp, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d
    vzeroall
    cmpb $0, FIXED(AVX512)
    je kw_pages_wanted
    call kw_clear_avx512
LABEL kw_pages_wanted
    hlt
LABEL kw_pages_answered
    RESTORE r15, r14, r13, r12, rbp, rbx
    ret
END kw_ask_for_pages
