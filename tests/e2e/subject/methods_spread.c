/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Takes one function's address on each page of 8 MiB. Each lea ends 0xe0f bytes before a page does,
 * and the function's stub starts a page. So the distances run through 0f ae and every third byte.
 */
#include "tests/e2e/subject/methods.h"

#define TEXT(number) #number
#define REPEAT(count) ".rept " TEXT(count) "\n"

extern const char spread_pages[] __attribute__((visibility("hidden")));
static long total;

static __attribute__((used)) long add(long amount)
{
    return total += amount;
}

/* clang-format off */
__asm__(".pushsection .text\n"
        ".balign 4096\n"
        ".skip 4096 - 0xe0f - 7, 0xcc\n"
        "spread_pages:\n"
        REPEAT(SPREAD_PAGES)
        "lea add(%rip), %rax\n"
        "ret\n"
        ".skip 4096 - 8, 0xcc\n"
        ".endr\n"
        ".popsection");
/* clang-format on */

method *spread_get(size_t page)
{
    return ((method * (*)(void))(spread_pages + 4096 * page))();
}
