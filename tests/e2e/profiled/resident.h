/* SPDX-License-Identifier: Apache-2.0 */
/* A correct library that uses all that a process offers. */
#ifndef KEYWALL_TESTS_RESIDENT_H
#define KEYWALL_TESTS_RESIDENT_H

#include <stdio.h>

/* Text that depends on libc's allocator, locale, converters, time zone and environment. */
char *resident_describe(void);
/* A thread-local count. An IFUNC chooses the function. */
int resident_count(void);
/* Each of the threads calls back with its number. Returns the sum of the answers. */
long resident_spread(int threads, long (*work)(long));
int resident_fail(int error); /* Returns errno as it was, and sets it. */
void resident_at_exit(void);
void resident_exit(int status);

/* These give the first byte, or -errno. The profile has no rule for "other". */
int resident_from_stream(FILE *stream, FILE *other);
int resident_from_descriptor(int descriptor, int other);
int resident_from_path(const char *path, const char *other);
int resident_call(int (*function)(void), int (*other)(void));

#define RESIDENT_PLACES 4
/* It holds the buffer at that place, until it is given another or drops it. */
void resident_keep(long place, unsigned char *buffer, size_t size);
void resident_drop(long place);
/* Mixes bytes among this buffer and those that it holds. */
void resident_mix(unsigned seed, unsigned char *buffer, size_t size);

#endif
