/* SPDX-License-Identifier: Apache-2.0 */
/* libsubject.so and libneighbour.so: ordinary libraries for the tests to protect. */
#ifndef KEYWALL_TESTS_SUBJECT_H
#define KEYWALL_TESTS_SUBJECT_H

#include <setjmp.h>

#define SECRET 0x5ec2e75ec2e7L

struct subject_bulk {
    long values[200];
};

struct subject_too_big {
    long values[1024];
};

/* Where the library keeps SECRET: "heap", "data", "bss", "stack" or "thread-stack". */
long *subject_secret(const char *place);
/* Adds one to a counter in the library's data, so it works only with the library's rights. */
long subject_count(void);
long subject_count_by_ifunc(void);
void subject_nothing(void);
long subject_constructed(void);
void subject_say_goodbye_at_exit(void);

long subject_weigh(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j);
double subject_weigh_varargs(int pairs, ...);
long subject_weigh_bulk(struct subject_bulk bulk);
long subject_weigh_too_big(struct subject_too_big bulk);
long double subject_halve(long double value);
__int128 subject_square(long value);

/* Returns with SECRET in every scratch register. */
long subject_litter(void);
/* Holds SECRET in registers until *stop is set, and says whether it is still there. */
long subject_spin(volatile int *inside, volatile int *stop);

long subject_call_back(long (*callback)(long), long value);
long subject_call_neighbour(void);
long subject_read_through_neighbour(void);
void subject_jump(jmp_buf target);
long subject_read(int descriptor);
long subject_fork(void);
long subject_use_thread_key(void);

/* Seeded work for the allocator. Returns 0, or the line of the check that failed. */
long subject_churn(unsigned seed, long steps);
long subject_allocate_until_full(void);
void subject_free_twice(void);

long neighbour_weigh(long a, long b, long c, long d, long e, long f, long g, long h);
long neighbour_read(const long *address);

#endif
