/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What a file built with keywall-gcc and the monitor agree on. See docs/returns.md.
 *
 * The shadow of a stack word lies at the word's address XOR link.mask. A function keeps its return
 * address in the shadow of that address's own slot, and its caller's rbp in the word below. Or it
 * keeps the address in r11, and during a call in the shadow of the word at rsp.
 *
 * There is no shadow pointer, so threads, signal stacks, makecontext, longjmp and exceptions need
 * no help. The monitor maps 64 KiB at a time, on first use. A function switches the key only if the
 * shadow doesn't hold its values already. Without the policy the link stays zero, which makes each
 * word its own shadow.
 */
#ifndef KEYWALL_ABI_SHADOW_H
#define KEYWALL_ABI_SHADOW_H

#include <linux/types.h>

#define KW_SHADOW_NOTE_NAME "Keywall"
#define KW_SHADOW_NOTE_TYPE 2 /* 1 is KW_NOTE_ENTRY. */
#define KW_SHADOW_VERSION 1

/* One ELF note in each such file. An offset counts from its own field. */
struct kw_shadow_note {
    __u32 version;
    __s32 link;
    /* Between these lies one byte for each covered function, and one more. */
    __s32 marks_start;
    __s32 marks_end;
};

/* In the file's RELRO pages. All zero unless the monitor fills it, so a word is its own shadow. */
struct kw_shadow_link {
    __u64 mask;
    /*
     * Jumped to with the return address in r11. Stores that in the shadow of the word at rsp, and
     * rbp below it, and goes on at r10. May change the flags, and the 32 bytes below rsp.
     */
    __u64 write;
    /*
     * Called at a function's exit if a check fails, with r11 the shadow's address if rbp is at
     * fault. If it returns, r11 is the return address on the stack. May change the same.
     */
    __u64 mismatch;
};

#endif
