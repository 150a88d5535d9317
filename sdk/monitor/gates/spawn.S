/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The child of spawn.h, for both back ends. Other threads can write whatever it could, so it has no
 * stack, no handler and no indirect jump. The hooks stop some system calls only by killing their
 * caller, whose memory must then die too: none of those is listed here. The child may outlive a
 * parent that was killed so. That is sound while no such call can change what it trusts, which is
 * this code, its constants and kw_fixed: all are read-only and sealed.
 */
#include "sdk/monitor/gates/pku.h"

#include <asm/errno.h>
#include <asm/unistd.h>

#define CLONE_VM 0x100
#define CLONE_CHILD_CLEARTID 0x200000
#define SIGKILL 9
#define SIGCHLD 17
#define SIGSTOP 19
#define SIGNALS 64
#define CANT_EXEC 127

#define SCRIPTED_CALLS \
    __NR_chdir, __NR_close, __NR_close_range, __NR_dup2, __NR_execve, __NR_fchdir, __NR_fcntl, \
    __NR_openat, __NR_rt_sigprocmask, __NR_setpgid, __NR_setsid

.macro OR_FAIL number
    mov $\number, %eax
    syscall
    test %rax, %rax
    js .Lfailed
.endm

FUNCTION kw_start_script
    mov %rdi, %r9
    mov %rdi, %r10
    mov $CLONE_VM | CLONE_CHILD_CLEARTID | SIGCHLD, %edi
    xor %esi, %esi
    mov $__NR_clone, %eax
    syscall
    test %rax, %rax
    jz .Lchild
    ret

.Lchild: /* Trusted: every signal is blocked. */
    .cfi_undefined rip
    cmpb $0, FIXED(THREAD_RIGHTS)
    je 1f
    CLOSE
1:  mov KW_SCRIPT_IGNORED(%r9), %rbx
    mov $1, %edi
    xor %edx, %edx
    mov $8, %r10d
.Lnext_signal:
    lea default_action(%rip), %rsi
    shr %rbx
    jnc 2f
    lea ignoring_action(%rip), %rsi
2:  cmp $SIGKILL, %edi
    je 3f
    cmp $SIGSTOP, %edi
    je 3f
    OR_FAIL __NR_rt_sigaction
3:  inc %edi
    cmp $SIGNALS, %edi
    jbe .Lnext_signal

    /* Trusted: no signal has a handler, so the script may unblock them. */
    lea KW_SCRIPT_CALLS - KW_SCRIPT_CALL_SIZE(%r9), %rbx
.Lnext_call:
    add $KW_SCRIPT_CALL_SIZE, %rbx
    movzwl KW_SCRIPT_CALL_NUMBER(%rbx), %ebp
    .irp number, SCRIPTED_CALLS
    cmp $\number, %ebp
    je .Llisted
    .endr
    mov $-ENOSYS, %eax
    jmp .Lfailed
.Llisted:
    mov %ebp, %eax
    mov KW_SCRIPT_CALL_ARGUMENTS(%rbx), %rdi
    mov KW_SCRIPT_CALL_ARGUMENTS + 8(%rbx), %rsi
    mov KW_SCRIPT_CALL_ARGUMENTS + 16(%rbx), %rdx
    mov KW_SCRIPT_CALL_ARGUMENTS + 24(%rbx), %r10
    syscall
    cmpb $0, KW_SCRIPT_CALL_MAY_FAIL(%rbx)
    jne .Lnext_call
    test %rax, %rax
    js .Lfailed
    cmp $__NR_openat, %ebp
    jne .Lnext_call
    mov %eax, %edi
    mov KW_SCRIPT_CALL_DESCRIPTOR(%rbx), %esi
    cmp %esi, %edi
    je .Lnext_call
    OR_FAIL __NR_dup2
    OR_FAIL __NR_close
    jmp .Lnext_call

.Lfailed:
    mov %eax, KW_SCRIPT_ERROR(%r9)
    mov $CANT_EXEC, %edi
    mov $__NR_exit_group, %eax
    syscall
    hlt
END kw_start_script

    /* Each is the kernel's struct sigaction. */
    .section .rodata
    .balign 8
default_action:
    .quad 0, 0, 0, 0
ignoring_action:
    .quad 1, 0, 0, 0
