/* SPDX-License-Identifier: Apache-2.0 */
/* Its pointers take a packed relocation of each form: runs of several words, and gaps. */
#include <keywall.h>

static int one = 1;
static int *volatile pointers[400] = {[0 ... 149] = &one, [151] = &one, [399] = &one};

KW_ENTRY("a", long, keep_check, void)
{
    long sum = 0;
    for (int i = 0; i < 400; i++)
        sum += pointers[i] ? *pointers[i] : 0;
    return sum;
}
