	.file	"<stdin>"
	.text
	.p2align 4
	.globl	kw_entry.sample_store
	.hidden	kw_entry.sample_store
	.type	kw_entry.sample_store, @function
kw_entry.sample_store:
	pushq	%rbx
	movq	%rdi, %rbx
	movl	$8, %edi
	call	kw_state@PLT
	movq	%rbx, (%rax)
	popq	%rbx
	ret
	.size	kw_entry.sample_store, .-kw_entry.sample_store
	.p2align 4
	.globl	kw_entry.sample_load
	.hidden	kw_entry.sample_load
	.type	kw_entry.sample_load, @function
kw_entry.sample_load:
	subq	$8, %rsp
	movl	$8, %edi
	call	kw_state@PLT
	movl	(%rax), %eax
	addq	$8, %rsp
	ret
	.size	kw_entry.sample_load, .-kw_entry.sample_load
	.p2align 4
	.globl	kw_trimmed.sample_store
	.hidden	kw_trimmed.sample_store
	.type	kw_trimmed.sample_store, @function
kw_trimmed.sample_store:
	leaq	kw_entry.sample_store(%rip), %rax
#APP
# 5 "<stdin>" 1
	.pushsection .note.keywall, "a", @note
.balign 4
.long 8, 2f - 1f, 1
.asciz "Keywall"
1: .if 1
.long kw_entry.sample_store - .
.else
.long kw_trimmed.sample_store - .
.endif
.asciz "sample", "sample_store"
2: .balign 4
.popsection
# 0 "" 2
#NO_APP
	jmp	*%rax
	.size	kw_trimmed.sample_store, .-kw_trimmed.sample_store
	.p2align 4
	.globl	kw_trimmed.sample_load
	.hidden	kw_trimmed.sample_load
	.type	kw_trimmed.sample_load, @function
kw_trimmed.sample_load:
	subq	$8, %rsp
	leaq	kw_entry.sample_load(%rip), %rax
#APP
# 12 "<stdin>" 1
	.pushsection .note.keywall, "a", @note
.balign 4
.long 8, 2f - 1f, 1
.asciz "Keywall"
1: .if 0
.long kw_entry.sample_load - .
.else
.long kw_trimmed.sample_load - .
.endif
.asciz "sample", "sample_load"
2: .balign 4
.popsection
# 0 "" 2
#NO_APP
	call	*%rax
	addq	$8, %rsp
	movl	%eax, %eax
	ret
	.size	kw_trimmed.sample_load, .-kw_trimmed.sample_load
	.section	.rodata.str1.1,"aMS",@progbits,1
.LC0:
	.string	"sample"
.LC1:
	.string	"sample_store"
.LC2:
	.string	"sample_load"
.LC3:
	.string	"%d\n"
	.section	.text.startup,"ax",@progbits
	.p2align 4
	.globl	main
	.type	main, @function
main:
	pushq	%rbp
	movl	$120000, %esi
	pushq	%rbx
	leaq	.LC0(%rip), %rbx
	movq	%rbx, %rdi
	subq	$8, %rsp
	call	kw_domain_request@PLT
	movl	%eax, %edx
	movl	$1, %eax
	testl	%edx, %edx
	jne	.L9
	leaq	.LC1(%rip), %rsi
	movq	%rbx, %rdi
	call	kw_domain_entry@PLT
	movl	$42, %edi
	call	*%rax
	leaq	.LC2(%rip), %rsi
	movq	%rbx, %rdi
	movq	%rax, %rbp
	call	kw_domain_entry@PLT
	call	*%rax
	leaq	.LC3(%rip), %rdi
	movl	%eax, %esi
	xorl	%eax, %eax
	call	printf@PLT
	movq	stdout(%rip), %rdi
	call	fflush@PLT
	movl	0(%rbp), %eax
.L9:
	addq	$8, %rsp
	popq	%rbx
	popq	%rbp
	ret
	.size	main, .-main
	.ident	"GCC: (Debian 12.2.0-14+deb12u1) 12.2.0"
	.section	.note.GNU-stack,"",@progbits
