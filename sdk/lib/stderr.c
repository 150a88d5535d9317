/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Debian's libnghttp2.a is built for programs, and can't refer to libc's stderr from a shared
 * library. The linker gives it this instead. It is read only just before nghttp2 aborts.
 */
#include <stdio.h>

__attribute__((visibility("hidden"))) FILE *kw_stderr __asm__("__wrap_stderr");
extern FILE *kw_real_stderr __asm__("__real_stderr");

__attribute__((constructor)) static void copy_stderr(void)
{
    kw_stderr = kw_real_stderr;
}
