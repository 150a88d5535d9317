/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of keywall.ko on arm64. A call is a UDF instruction with one of these numbers,
 * which is also the instruction's encoding. It needs no device and no privilege, and no seccomp
 * filter sees it. Without the module, or before KW_SIGN_START, it raises SIGILL as usual.
 *
 * A signature is the top 16 bits of the address: SipHash of the address and the stack pointer, and
 * never zero. The key is 128 random bits that never leave the kernel; threads and forks share it,
 * and exec voids it. The kernel also holds the choice between enforcing and auditing from start-up,
 * so no write to the monitor's data makes an enforcing process go on.
 */
#ifndef KEYWALL_UAPI_KEYWALL_SIGN_H
#define KEYWALL_UAPI_KEYWALL_SIGN_H

#define KW_SIGN_VERSION 1

/*
 * Gives the process a new key, which its threads and forks share and exec voids. Works once after
 * each exec, while there is one thread. x0 is the version, x1 the handler and x2 the flags. Leaves
 * in x0 a negative errno, or the address of a page that keeps the module loaded.
 */
#define KW_SIGN_START 0x4b00
/* As PACIASP and AUTIASP: the pointer is in x30, and the context is sp. */
#define KW_SIGN_RETURN 0x4b01
#define KW_CHECK_RETURN 0x4b02
/* As PACIA1716 and AUTIA1716: the pointer is in x17, and the context in x16. */
#define KW_SIGN_1716 0x4b03
#define KW_CHECK_1716 0x4b04
/* With KW_SIGN_AUDIT only: pops a struct kw_sign_failure, and goes on after that check. */
#define KW_SIGN_RESUME 0x4b05

/* A failed check leaves the pointer without its signature, and the handler may resume. */
#define KW_SIGN_AUDIT 1
/* The page holds slots that the service core polls. ENODEV if none serves this user. */
#define KW_SIGN_SERVICE_CORE 2

/* The signature is a pointer's top 16 bits, and is never 0. */
#define KW_SIGN_ADDRESS_MASK 0xffffffffffff

#define KW_SIGN_SLOT_BITS 4

#ifndef __ASSEMBLER__
#include <linux/types.h>

/*
 * A failed check pushes this and jumps to the handler. Without KW_SIGN_AUDIT, it also zeroes the
 * pointer's register and blocks all signals. No other register changes.
 */
struct kw_sign_failure {
	__u64 code;
	__u64 pointer;
};

/*
 * A thread claims a slot by setting "owner", fills in the request, and adds one to "asked". The
 * result is its own once "answered" is equal. It may give up and release the slot at any time.
 * The child of a fork has slots of its own. Those that nothing polls look claimed.
 */
struct kw_sign_slot {
	__u64 owner;
	__u64 asked;
	__u64 pointer;
	__u64 context;
	__u64 answered;
	__u64 result;
	__u64 unused[2];
};
#endif

#endif
