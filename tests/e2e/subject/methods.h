/* SPDX-License-Identifier: Apache-2.0 */
/* libmethods.so hands out pointers to its functions, in each way that a compiler makes them. */
#ifndef KEYWALL_TESTS_METHODS_H
#define KEYWALL_TESTS_METHODS_H

#include <stddef.h>

#define SPREAD_PAGES 2048

/* Each adds to a total in the library's data, so it works only with the library's rights. */
typedef long method(long amount);

struct methods {
    method *add;
    double (*weigh)(long a, long b, long c, long d, long e, long f, long g, long h, double scale);
    long *(*secret)(void);
    void (*on_signal)(int signal);
    void *(*allocate)(size_t size); /* From a pool that methods_open() starts. */
};

extern const struct methods methods_table;

long methods_exported(long amount);
/* 0 is taken by code, 1 from writable data, and 2 is methods_exported, by a hidden name. */
method *methods_get(int which);
/* Which of those it is, or -1. */
int methods_identify(method *function);
void methods_open(struct methods *methods);
/* Uses function pointers and labels that never leave the library. */
long methods_work_inside(void);

/* Of libmethods-spread.so: the same function, as each page takes it. */
method *spread_get(size_t page);

#endif
