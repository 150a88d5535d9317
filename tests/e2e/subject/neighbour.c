/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/subject/subject.h"

static volatile long calls;

long neighbour_weigh(long a, long b, long c, long d, long e, long f, long g, long h)
{
    calls++;
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

long neighbour_read(const long *address)
{
    calls++;
    return *address;
}
