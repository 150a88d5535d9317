/* SPDX-License-Identifier: Apache-2.0 */
/* An auditor that takes all but three protection keys before the monitor starts. */
#include <link.h>
#include <sys/syscall.h>

unsigned la_version(unsigned version)
{
    for (int key = 0; key < 12; key++) {
        long number = SYS_pkey_alloc;
        __asm__ volatile("syscall" : "+a"(number) : "D"(0), "S"(0) : "rcx", "r11", "memory");
    }
    return version;
}
