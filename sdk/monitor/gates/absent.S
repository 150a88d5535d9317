/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What a strict domain's absent imports are bound to. Each has an address of its own, so that the
 * message can name it however it was called. None of this changes any rights.
 */
#include "sdk/monitor/gates/asm.h"

FUNCTION kw_absent_stubs
    .set number, 0
    .rept KW_MAX_ABSENT
    .balign KW_ABSENT_STUB_SIZE
    mov $number, %esi
    jmp 1f
    .set number, number + 1
    .endr
    .balign KW_ABSENT_STUB_SIZE
1:  jmp kw_absent_called
END kw_absent_stubs
