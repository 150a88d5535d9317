	.file	"<stdin>"
	.text
	.p2align 4
	.type	in_register, @function
in_register:
#APP
	mov (%rsp), %r11
	.Lkeywall_covered0:
	.pushsection keywall_marks, "ao?", @progbits, .Lkeywall_covered0
	.byte 0
	.popsection
#NO_APP
	testl	%edi, %edi
	je	.L2
	leaq	landing(%rip), %rax
	movq	%rax, (%rsp)
.L2:
	xorl	%eax, %eax
#APP
	cmp (%rsp), %r11
	je 7704f
	7703: call __keywall_mismatch
	7704:
#NO_APP
	ret
	.size	in_register, .-in_register
	.p2align 4
	.type	set_aside, @function
set_aside:
#APP
	mov (%rsp), %r11
	.Lkeywall_covered1:
	.pushsection keywall_marks, "ao?", @progbits, .Lkeywall_covered1
	.byte 0
	.popsection
#NO_APP
	subq	$8, %rsp
	testl	%edi, %edi
	je	.L8
	leaq	landing(%rip), %rax
	movq	%rax, 8(%rsp)
.L8:
	xorl	%edi, %edi
#APP
	mov %rsp, %r10
	xor __keywall_link+0(%rip), %r10
	cmp (%r10), %r11
	je 7702f
	7701: lea 7702f(%rip), %r10
	jmp __keywall_write
	7702:
#NO_APP
	call	in_register
#APP
	mov %rsp, %r11
	xor __keywall_link+0(%rip), %r11
	mov (%r11), %r11
#NO_APP
	addq	$8, %rsp
	addl	$1, %eax
#APP
	cmp (%rsp), %r11
	je 7704f
	7703: call __keywall_mismatch
	7704:
#NO_APP
	ret
	.size	set_aside, .-set_aside
	.p2align 4
	.type	in_shadow, @function
in_shadow:
#APP
	mov (%rsp), %r11
	.Lkeywall_covered2:
	.pushsection keywall_marks, "ao?", @progbits, .Lkeywall_covered2
	.byte 0
	.popsection
	mov %rsp, %r10
	xor __keywall_link+0(%rip), %r10
	cmp (%r10), %r11
	je 7702f
	7701: lea 7702f(%rip), %r10
	jmp __keywall_write
	7702:
#NO_APP
	pushq	%rbx
	testl	%edi, %edi
	je	.L14
	leaq	landing(%rip), %rax
	movq	%rax, 8(%rsp)
.L14:
	xorl	%edi, %edi
	call	in_register
	xorl	%edi, %edi
	movl	%eax, %ebx
	call	in_register
	addl	%ebx, %eax
	popq	%rbx
#APP
	mov %rsp, %r11
	xor __keywall_link+0(%rip), %r11
	mov (%r11), %r11
	cmp (%rsp), %r11
	je 7704f
	7703: call __keywall_mismatch
	7704:
#NO_APP
	ret
	.size	in_shadow, .-in_shadow
	.p2align 4
	.type	landing, @function
landing:
	subq	$8, %rsp
	movl	$42, %edi
	call	_exit@PLT
	.size	landing, .-landing
	.p2align 4
	.type	with_rbp, @function
with_rbp:
#APP
	mov (%rsp), %r11
	.Lkeywall_covered3:
	.pushsection keywall_marks, "ao?", @progbits, .Lkeywall_covered3
	.byte 0
	.popsection
	mov %rsp, %r10
	xor __keywall_link+0(%rip), %r10
	cmp -8(%r10), %rbp
	jne 7701f
	cmp (%r10), %r11
	je 7702f
	7701: lea 7702f(%rip), %r10
	jmp __keywall_write
	7702:
#NO_APP
	testl	%edi, %edi
	je	.L27
	pushq	%rbp
	leaq	landing(%rip), %rax
	movq	%rsp, %rbp
	movq	%rax, 8(%rbp)
	xorl	%eax, %eax
	popq	%rbp
#APP
	mov %rsp, %r11
	xor __keywall_link+0(%rip), %r11
	cmp -8(%r11), %rbp
	jne 7703f
	mov (%r11), %r11
	cmp (%rsp), %r11
	je 7704f
	7703: call __keywall_mismatch
	7704:
#NO_APP
	ret
	.p2align 4,,10
	.p2align 3
.L27:
	xorl	%eax, %eax
#APP
	mov %rsp, %r11
	xor __keywall_link+0(%rip), %r11
	cmp -8(%r11), %rbp
	jne 7703f
	mov (%r11), %r11
	cmp (%rsp), %r11
	je 7704f
	7703: call __keywall_mismatch
	7704:
#NO_APP
	ret
	.size	with_rbp, .-with_rbp
	.section	.text.startup,"ax",@progbits
	.p2align 4
	.globl	main
	.type	main, @function
main:
#APP
	mov (%rsp), %r11
	.Lkeywall_covered4:
	.pushsection keywall_marks, "ao?", @progbits, .Lkeywall_covered4
	.byte 0
	.popsection
	mov %rsp, %r10
	xor __keywall_link+0(%rip), %r10
	cmp (%r10), %r11
	je 7702f
	7701: lea 7702f(%rip), %r10
	jmp __keywall_write
	7702:
#NO_APP
	pushq	%rbx
	movl	%edi, %ebx
	xorl	%edi, %edi
	cmpl	$2, %ebx
	sete	%dil
	call	in_register
	xorl	%edi, %edi
	cmpl	$3, %ebx
	sete	%dil
	call	set_aside
	xorl	%edi, %edi
	cmpl	$4, %ebx
	sete	%dil
	call	in_shadow
	xorl	%edi, %edi
	cmpl	$5, %ebx
	sete	%dil
	call	with_rbp
	xorl	%eax, %eax
	popq	%rbx
#APP
	mov %rsp, %r11
	xor __keywall_link+0(%rip), %r11
	mov (%r11), %r11
	cmp (%rsp), %r11
	je 7704f
	7703: call __keywall_mismatch
	7704:
#NO_APP
	ret
	.size	main, .-main
	.ident	"GCC: (Debian 12.2.0-14+deb12u1) 12.2.0"
	.pushsection .text.keywall, "axG", @progbits, __keywall_link, comdat
	.weak __keywall_write
	.hidden __keywall_write
	.type __keywall_write, @function
	__keywall_write:
	.cfi_startproc
	cmpq $0, __keywall_link+8(%rip)
	je 1f
	notrack jmp *__keywall_link+8(%rip)
	1:
	notrack jmp *%r10
	.cfi_endproc
	.size __keywall_write, . - __keywall_write
	.weak __keywall_mismatch
	.hidden __keywall_mismatch
	.type __keywall_mismatch, @function
	__keywall_mismatch:
	.cfi_startproc
	cmpq $0, __keywall_link+16(%rip)
	je 1f
	notrack jmp *__keywall_link+16(%rip)
	1:
	mov 8(%rsp), %r11
	ret
	.cfi_endproc
	.size __keywall_mismatch, . - __keywall_mismatch
	.section .data.rel.ro.keywall, "awG", @progbits, __keywall_link, comdat
	.balign 8
	.weak __keywall_link
	.hidden __keywall_link
	.type __keywall_link, @object
	__keywall_link:
	.zero 24
	.size __keywall_link, . - __keywall_link
	.section keywall_marks, "aoG", @progbits, __keywall_write, __keywall_link, comdat
	.byte 0
	.section .note.keywall, "aGR", @note, __keywall_link, comdat
	.balign 4
	.long 8
	.long 16
	.long 2
	.asciz "Keywall"
	.long 1
	.hidden __start_keywall_marks, __stop_keywall_marks
	.long __keywall_link - ., __start_keywall_marks - ., __stop_keywall_marks - .
	.popsection
	.section	.note.GNU-stack,"",@progbits
