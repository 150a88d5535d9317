/* SPDX-License-Identifier: Apache-2.0 */
/* What calls into a confined library do with vector registers. None of this changes any rights. */
#include "sdk/monitor/gates/asm.h"

/* size_t kw_same_bytes(a, b, size): how many at the start are equal. */
FUNCTION kw_same_bytes
    xor %eax, %eax
    sub $32, %rdx
    jb 3f
1:  vmovdqu (%rdi, %rax), %ymm8
    vpcmpeqb (%rsi, %rax), %ymm8, %ymm8
    vpmovmskb %ymm8, %ecx
    inc %ecx
    jnz 2f
    add $32, %rax
    cmp %rdx, %rax
    jbe 1b
    /* The last 32 bytes overlap those before. */
    lea 32(%rdx), %rcx
    cmp %rcx, %rax
    je 5f
    mov %rdx, %rax
    jmp 1b
2:  tzcnt %ecx, %ecx
    add %rcx, %rax
5:  vzeroupper
    ret
3:  add $32, %rdx
    jz 4f
6:  mov (%rdi, %rax), %cl
    cmp (%rsi, %rax), %cl
    jne 4f
    inc %rax
    cmp %rdx, %rax
    jb 6b
4:  ret
END kw_same_bytes

/* void kw_copy_bytes(to, from, size), for ranges that don't overlap. */
FUNCTION kw_copy_bytes
    cmp $128, %rdx
    jb memcpy
    xor %eax, %eax
    sub $128, %rdx
1:
.irp i, 0, 32, 64, 96
    vmovdqu \i(%rsi, %rax), %ymm8
    vmovdqu %ymm8, \i(%rdi, %rax)
.endr
    sub $-128, %rax
    cmp %rdx, %rax
    jb 1b
.irp i, 0, 32, 64, 96
    vmovdqu \i(%rsi, %rdx), %ymm8
    vmovdqu %ymm8, \i(%rdi, %rdx)
.endr
    vzeroupper
    ret
END kw_copy_bytes

/*
 * void kw_merge_bytes(to, from, before, size): writes each byte of "from" that differs from
 * "before". Another thread may be writing any of the others.
 */
FUNCTION kw_merge_bytes
    vpcmpeqb %ymm10, %ymm10, %ymm10
    jmp 3f
1:  vmovdqu (%rsi), %ymm8
    vpcmpeqb (%rdx), %ymm8, %ymm9
    vpmovmskb %ymm9, %eax
    test %eax, %eax
    jnz 4f
    vmovdqu %ymm8, (%rdi)
2:  add $32, %rdi
    add $32, %rsi
    add $32, %rdx
3:  sub $32, %rcx
    jae 1b
    add $32, %rcx
    jz 6f
5:  mov -1(%rsi, %rcx), %al
    cmp -1(%rdx, %rcx), %al
    je 7f
    mov %al, -1(%rdi, %rcx)
7:  dec %rcx
    jnz 5b
6:  sfence
    vzeroupper
    ret
4:  inc %eax
    jz 2b
    vpxor %ymm10, %ymm9, %ymm9
    vmaskmovdqu %xmm9, %xmm8
    vextracti128 $1, %ymm8, %xmm8
    vextracti128 $1, %ymm9, %xmm9
    add $16, %rdi
    vmaskmovdqu %xmm9, %xmm8
    sub $16, %rdi
    jmp 2b
END kw_merge_bytes

/* void kw_take_vectors(call): the vector arguments, while they are still in their registers. */
FUNCTION kw_take_vectors
.irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\i, KW_CALL_VECTORS + 16 * \i(%rdi)
.endr
    ret
END kw_take_vectors

/* void kw_give_vectors(call): the results. */
FUNCTION kw_give_vectors
    movups KW_CALL_VECTORS(%rdi), %xmm0
    movups KW_CALL_VECTORS + 16(%rdi), %xmm1
    ret
END kw_give_vectors

/* void kw_scrub_vectors(void): those of the x87 too, which MMX can read. */
FUNCTION kw_scrub_vectors
    vzeroall
.irp i, 0, 1, 2, 3, 4, 5, 6, 7
    pxor %mm\i, %mm\i
.endr
    emms
    cmpb $0, FIXED(AVX512)
    jne kw_clear_avx512
    ret
END kw_scrub_vectors
