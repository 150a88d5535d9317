/* SPDX-License-Identifier: Apache-2.0 */
/* With an argument, changes a return address inside a domain. Its entry point has a note too. */
#include <keywall.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

static void landing(void)
{
    static const char text[] = "diverted\n";
    _exit(write(STDOUT_FILENO, text, sizeof(text) - 1) > 0 ? 42 : 1);
}

KW_ENTRY("inner", long, enter, long divert)
{
    if (divert)
        ((volatile uintptr_t *)__builtin_dwarf_cfa())[-1] = (uintptr_t)landing;
    return 0;
}

int main(int count, char **arguments)
{
    (void)arguments;
    if (kw_domain_request("inner", 0) != 0)
        return 1;
    KW_GATE("inner", enter)(count > 1);
    puts("returned");
    return 0;
}
