/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Ways into the monitor from the middle of the program's functions. Any register may be live
 * there, the condition flags too.
 */
#include "kmod/uapi/keywall_sign.h"

/* struct kw_sign_slot */
#define SLOT_ASKED 8
#define SLOT_POINTER 16
#define SLOT_ANSWERED 32
#define SLOT_RESULT 40
#define SLOT_SHIFT 6

#define REGISTERS_SIZE 176
/* Looks at a slot before a thread gives up on the service core, and traps. */
#define PATIENCE 4096

.macro FUNCTION name
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
.endm

/* The caller is a stub, or nothing at all, and has no unwind data: a backtrace ends here. */
.macro ROUTINE name
    FUNCTION \name
    .cfi_undefined x30
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro EACH_PAIR move
    \move x0, x1, [sp]
    \move x2, x3, [sp, 16]
    \move x4, x5, [sp, 32]
    \move x6, x7, [sp, 48]
    \move x8, x9, [sp, 64]
    \move x10, x11, [sp, 80]
    \move x12, x13, [sp, 96]
    \move x14, x15, [sp, 112]
    \move x16, x17, [sp, 128]
    \move x18, x30, [sp, 144]
.endm

/* Its arguments are a struct kw_registers, which it may change, and what lies above that. */
.macro CALL_C function
    sub sp, sp, REGISTERS_SIZE
    EACH_PAIR stp
    mrs x0, nzcv
    str x0, [sp, 160]
    mov x0, sp
    add x1, sp, REGISTERS_SIZE
    bl \function
    ldr x0, [sp, 160]
    msr nzcv, x0
    EACH_PAIR ldp
    add sp, sp, REGISTERS_SIZE
.endm

    .text
FUNCTION kw_call_start
    udf KW_SIGN_START
    ret
END kw_call_start

/* Nothing is trusted, and nothing comes back. */
ROUTINE kw_fault_entry
    CALL_C kw_on_fault
    udf 0
END kw_fault_entry

/* Nothing is trusted: the module lets only a process in audit mode resume. */
ROUTINE kw_audit_entry
    CALL_C kw_on_audit
    udf KW_SIGN_RESUME
END kw_audit_entry

ROUTINE kw_process_entry
    CALL_C kw_on_process_call
    ret
END kw_process_entry

/* Leaves the function's x30 in x17 and its sp in x16, as the module's 1716 calls want them. */
.macro ENTER_SLOT_ROUTINE
    stp x0, x1, [sp, -48]!
    stp x2, x3, [sp, 16]
    stp x4, x17, [sp, 32]
    ldr x17, [sp, 56]
    add x16, sp, 64
.endm

.macro LEAVE_SLOT_ROUTINE
    str x17, [sp, 56]
    ldp x4, x17, [sp, 32]
    ldp x2, x3, [sp, 16]
    ldp x0, x1, [sp], 48
    ret
.endm

/*
 * Leaves x17's signed form in x0, or 0 if the thread's slot is taken or no answer comes. The slot
 * is as trusted as the rest of the process's memory. Uses x1 to x3.
 */
.macro ASK
    mrs x0, tpidr_el0
    ldr x1, =0x9e3779b97f4a7c15
    mul x0, x0, x1
    lsr x0, x0, 64 - KW_SIGN_SLOT_BITS
    adrp x1, kw_signer
    ldr x1, [x1, :lo12:kw_signer]
    add x1, x1, x0, lsl SLOT_SHIFT
    mov x0, 0
1:  ldaxr x2, [x1]
    cbnz x2, 4f
    stxr w2, x1, [x1]
    cbnz w2, 1b
    stp x17, x16, [x1, SLOT_POINTER]
    ldr x2, [x1, SLOT_ASKED]
    add x2, x2, 1
    add x3, x1, SLOT_ASKED
    stlr x2, [x3]
    mov x3, PATIENCE
2:  yield
    sub x3, x3, 1
    mov x0, 0
    cbz x3, 3f
    add x0, x1, SLOT_ANSWERED
    ldar x0, [x0]
    eor x0, x0, x2
    cbnz x0, 2b
    ldr x0, [x1, SLOT_RESULT]
3:  stlr xzr, [x1]
4:
.endm

ROUTINE kw_sign_by_slot
    ENTER_SLOT_ROUTINE
    ASK
    cbz x0, .Lsign_by_trap
    mov x17, x0
    LEAVE_SLOT_ROUTINE
.Lsign_by_trap:
    udf KW_SIGN_1716
    LEAVE_SLOT_ROUTINE
END kw_sign_by_slot

/* Signs again and compares. With no answer or the wrong one, the module has the last word. */
ROUTINE kw_check_by_slot
    ENTER_SLOT_ROUTINE
    mov x4, x17
    and x17, x17, KW_SIGN_ADDRESS_MASK
    ASK
    cbz x0, .Lcheck_by_trap
    eor x0, x0, x4
    cbnz x0, .Lcheck_by_trap
    LEAVE_SLOT_ROUTINE
.Lcheck_by_trap:
    mov x17, x4
    .globl kw_slot_check_trap
    .hidden kw_slot_check_trap
kw_slot_check_trap:
    udf KW_CHECK_1716
    LEAVE_SLOT_ROUTINE
END kw_check_by_slot

    .section .note.GNU-stack, "", %progbits
