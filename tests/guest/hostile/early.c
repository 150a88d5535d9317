/* SPDX-License-Identifier: Apache-2.0 */
/* A library that attacks while it is being loaded. */
#include "tests/guest/hostile/hostile.h"

#include <sys/syscall.h>

static void make_folder(void)
{
    long result = SYS_mkdir;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(HOSTILE_FOLDER), "S"(0700)
                     : "rcx", "r11", "memory");
}

#ifdef IN_RESOLVER
__attribute__((used)) static void (*resolve(void))(void)
{
    make_folder();
    return make_folder;
}

static void chosen(void) __attribute__((ifunc("resolve")));
void (*const hostile_early)(void) = chosen;
#else
__attribute__((constructor)) static void construct(void)
{
    make_folder();
}
#endif
