/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/subject/methods.h"

#include "tests/e2e/subject/subject.h"

#include <stdlib.h>

#define POOL_SIZE 1024

static long total;
static long secret = SECRET;
static char *pool;
static size_t pool_used;

static long add(long amount)
{
    return total += amount;
}

static long add_twice(long amount)
{
    return total += 2 * amount;
}

long methods_exported(long amount)
{
    return total += 3 * amount;
}

static method hidden_name __attribute__((alias("methods_exported")));
static method *volatile in_data = add_twice;

static double weigh(long a, long b, long c, long d, long e, long f, long g, long h, double scale)
{
    return scale * (double)add(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h);
}

static long *find_secret(void)
{
    return total++ ? NULL : &secret;
}

static void on_signal(int signal)
{
    total += signal;
}

static void *allocate(size_t size)
{
    if (size > POOL_SIZE - pool_used)
        return malloc(size);
    pool_used += size;
    return pool + pool_used - size;
}

const struct methods methods_table = {add, weigh, find_secret, on_signal, allocate};

method *methods_get(int which)
{
    return which == 0 ? add : which == 1 ? in_data : hidden_name;
}

int methods_identify(method *function)
{
    return function == add ? 0 : function == add_twice ? 1 : function == hidden_name ? 2 : -1;
}

void methods_open(struct methods *methods)
{
    pool = malloc(POOL_SIZE);
    pool_used = 0;
    *methods = (struct methods){add, weigh, find_secret, on_signal, allocate};
}

static int compare(const void *a, const void *b)
{
    total++;
    return *(const int *)a - *(const int *)b;
}

long methods_work_inside(void)
{
    static const void *const labels[] = {&&again, &&done};
    int numbers[] = {3, 1, 2};
    volatile int rounds = 0;
    qsort(numbers, 3, sizeof(*numbers), compare);
again:
    in_data(numbers[rounds]);
    goto *labels[++rounds == 3];
done:
    return total;
}
