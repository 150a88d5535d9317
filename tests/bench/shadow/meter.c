/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Linked into a program, prints one number on standard error at its exit. METER chooses which:
 *
 *   instructions  from start to exit, in a guest that counts them.
 *   writes        how often the program asks for a shadow write. This stands in for the monitor.
 *   entries       the same with a shadow that is never written: the writes without the
 * optimisation.
 */
#include "sdk/abi/shadow.h"
#include "tests/bench/instructions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MASK (1UL << 46)
#define STACK (16UL << 20)

extern struct kw_shadow_link file_link __asm__("__keywall_link") __attribute__((weak));
extern char count_and_write[], count_only[];
static __attribute__((used)) uint64_t count;
static uint64_t start;

__asm__(".pushsection .text\n"
        "count_and_write: btc $46, %rsp\n"
        "mov %r11, (%rsp)\n"
        "mov %rbp, -8(%rsp)\n"
        "btc $46, %rsp\n"
        "count_only: incq count(%rip)\n"
        "jmp *%r10\n"
        ".popsection");

static void stand_in(const char *write)
{
    uintptr_t stack = ((uintptr_t)__builtin_frame_address(0) & -STACK) - STACK;
    uintptr_t link = (uintptr_t)&file_link;
    if (mmap((void *)(stack ^ MASK), 2 * STACK + 4096, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED ||
        mprotect((void *)(link & -4096UL), link % 4096 + sizeof(file_link), PROT_READ | PROT_WRITE))
        abort();
    file_link = (struct kw_shadow_link){.mask = MASK, .write = (uintptr_t)write};
    /* Only a shadow that is written can be checked. */
    if (write == count_and_write)
        file_link.mismatch = (uintptr_t)abort;
}

__attribute__((constructor)) static void begin(void)
{
    const char *what = getenv("METER");
    if (what && strcmp(what, "instructions") == 0)
        start = read_counter();
    else if (what)
        stand_in(strcmp(what, "writes") == 0 ? count_and_write : count_only);
}

__attribute__((destructor)) static void end(void)
{
    if (getenv("METER"))
        (void)fprintf(stderr, "%lu\n", start ? read_counter() - start : count);
}
