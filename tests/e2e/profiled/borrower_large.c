/* SPDX-License-Identifier: Apache-2.0 */
/* Built with -mcmodel=large, so this function takes its own address to find its variable. */
#include "tests/e2e/profiled/borrower.h"

int borrower_count(void)
{
    static int count;
    return ++count;
}
