/* SPDX-License-Identifier: Apache-2.0 */
/* Offsets and constants that C and assembly share. Assertions tie them to the structs. */
#ifndef KEYWALL_MONITOR_BASE_LAYOUT_H
#define KEYWALL_MONITOR_BASE_LAYOUT_H

/* The monitor is one more domain, after the policy's. */
#define KW_MONITOR 13

/* struct kw_fixed */
#define KW_FIXED_OUTSIDE 0
#define KW_FIXED_OURS 4
#define KW_FIXED_AVX512 8
#define KW_FIXED_AVX 9
#define KW_FIXED_MXCSR 12
#define KW_FIXED_SIGNAL_STACKS 16
#define KW_FIXED_SIGNAL_STACKS_SIZE 24
#define KW_FIXED_FRAME_OFFSET 32
#define KW_FIXED_THREADS 40
#define KW_FIXED_SHADOW_NO_WRITE 92
#define KW_FIXED_DOMAINS 128
#define KW_FIXED_THREAD_RIGHTS 1920

/* struct kw_domain */
#define KW_DOMAIN_INSIDE 0
#define KW_DOMAIN_OPEN 4
#define KW_DOMAIN_SLOT_MASK 8
#define KW_DOMAIN_STACK_SHIFT 12
#define KW_DOMAIN_SLOTS 16
#define KW_DOMAIN_ENTRIES 24
#define KW_DOMAIN_STACKS 32
#define KW_DOMAIN_STACKS_SIZE 40
#define KW_DOMAIN_CALLOUT 48
#define KW_DOMAIN_BY_PROTECT 116
#define KW_DOMAIN_BY_STRICT 120
#define KW_DOMAIN_SIZE 128

/* struct kw_local */
#define KW_LOCAL_VIEW 136
#define KW_LOCAL_CONFINED_SP 144

/* struct kw_strand */
#define KW_STRAND_PROGRAMS_POINTER 8
#define KW_STRAND_LOCAL 16
#define KW_STRAND_FENCE 24
#define KW_STRAND_NUMBER 32
#define KW_STRAND_IS_BLIND 33
#define KW_STRAND_SHIFT 7
#define KW_MAX_STRANDS 8192

/* struct kw_fence */
#define KW_FENCE_THREAD_POINTER 8

/* struct kw_lowering */
#define KW_LOWERING_OPENED 0
#define KW_LOWERING_KEPT 4
#define KW_LOWERING_ARENA 8
#define KW_LOWERING_SHIFT 5
#define KW_LOWERINGS 16

/* Places after a thread pointer, which glibc's header keeps free. In the program all are 0. */
#define KW_TCB_STRAND 0x38
#define KW_TCB_MARK 0x40
#define KW_TCB_RIGHTS 0x44
#define KW_TCB_RESUMED 0x80
#define KW_TCB_SIZE 0x100

/* In the frame of a confined library's gate: the caller's rights. */
#define KW_GATE_RIGHTS 8
/* Of the instruction that raises the fence, just before the rights go. */
#define KW_FENCING_SIZE 4

/* Why a strand has left its domain. */
#define KW_LEFT_FOR_CALL 0
#define KW_LEFT_FOR_SYSCALL 1

/* struct kw_cradle */
#define KW_CRADLE_BIRTH 24

/* struct kw_script, and struct kw_script_call */
#define KW_SCRIPT_ERROR 4
#define KW_SCRIPT_IGNORED 8
#define KW_SCRIPT_CALLS 16
#define KW_SCRIPT_CALL_NUMBER 0
#define KW_SCRIPT_CALL_MAY_FAIL 2
#define KW_SCRIPT_CALL_DESCRIPTOR 4
#define KW_SCRIPT_CALL_ARGUMENTS 8
#define KW_SCRIPT_CALL_SIZE 40

/* struct kw_thread */
#define KW_THREAD_TICKET 32

/* struct kw_monitor_table */
#define KW_TABLE_TICKET 8
#define KW_TABLE_SECRET 16

/* struct kw_call */
#define KW_CALL_RAX 48
#define KW_CALL_SELECTOR 56
#define KW_CALL_STACK 64
#define KW_CALL_RESULTS 72
#define KW_CALL_VECTORS 96
#define KW_CALL_SIZE 224

/* struct kw_detour */
#define KW_DETOUR_TARGET 8
#define KW_DETOUR_PLAIN 16
#define KW_DETOUR_SIZE 72

/* struct kw_slot */
#define KW_SLOT_STATE 0
#define KW_SLOT_IDLE 4
#define KW_SLOT_CALLER_SP 8
#define KW_SLOT_CALLER_RBX 16
#define KW_SLOT_TOP 24
#define KW_SLOT_SUSPENDED_SP 32
#define KW_SLOT_CALLER_MXCSR 40
#define KW_SLOT_SELECTOR 44
#define KW_SLOT_SHIFT 9

/* Bits of a slot's state, each claimed by clearing it. None is set while a thread runs there. */
#define KW_BIT_FREE 0
#define KW_BIT_FREE_WIDE 1
#define KW_BIT_CALLED_OUT 2

/*
 * A gate copies KW_NARROW_ARGUMENTS bytes of stack arguments to just below a closed page. A callee
 * that reads further faults there; the page is then filled, and the slot stays wide.
 */
#define KW_NARROW_ARGUMENTS 64
#define KW_WIDE_ARGUMENTS 4096

/* Of a thread's signal stack, and of its record. */
#define KW_THREAD_SIZE 0x10000

/* Code may use so many bytes below its stack pointer. */
#define KW_RED_ZONE 128

/* A stack word and its shadow differ in this bit of their addresses. */
#define KW_SHADOW_BIT 46

/* The rights' bit in XSAVE's masks. */
#define KW_XSTATE_PKRU 9

/* gates/absent.S */
#define KW_MAX_ABSENT 1024
#define KW_ABSENT_STUB_SIZE 16

/* A stub hands its gate a selector in r11d: the domain's number, shifted, plus the entry's. */
#define KW_SELECTOR_SHIFT 16
#define KW_MAX_ENTRIES 16384

#endif
