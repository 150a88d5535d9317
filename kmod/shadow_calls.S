/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the plugin's code calls at a function's entry and at its exits, having pushed the address of
 * its module's struct kw_shadow_stack. Above that lies the function's return address. These change
 * no register but the flags.
 */
#include <linux/linkage.h>
#include <linux/objtool.h>

.macro SHADOW_CALL name, function
SYM_FUNC_START(\name)
	ANNOTATE_NOENDBR
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push %\register
	.endr
	mov 80(%rsp), %rdi
	lea 88(%rsp), %rsi
	mov %rbp, %rdx
	call \function
	.irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop %\register
	.endr
	RET
SYM_FUNC_END(\name)
.endm

.text
SHADOW_CALL kw_shadow_enter, kw_shadow_save
SHADOW_CALL kw_shadow_leave, kw_shadow_check
