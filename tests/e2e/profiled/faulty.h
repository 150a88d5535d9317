/* SPDX-License-Identifier: Apache-2.0 */
/* A library with deliberate bugs, for confine. Each is aimed at its own test program. */
#ifndef KEYWALL_TESTS_FAULTY_H
#define KEYWALL_TESTS_FAULTY_H

#include <stddef.h>

struct faulty_plan {
    enum { NOTHING, WRITE, READ, OPEN, SOCKET, RAW_SOCKET, MAP, SIGNAL } action;
    volatile long *target;
};

/* The program defines it. The library's constructor carries it out. */
extern struct faulty_plan faulty_plan_at_start;

struct faulty_cursor {
    char *next;
    size_t room;
};

long faulty_act(const struct faulty_plan *plan);
long faulty_result_at_start(void);
long faulty_unlisted(void);
/* Writes "count" bytes, whatever the size. */
void faulty_fill(char *buffer, size_t size, size_t count);
void faulty_advance(struct faulty_cursor *cursor, size_t count);
void faulty_skip(struct faulty_cursor *cursor, size_t count);
void faulty_advance_fixed(struct faulty_cursor *cursor);
void faulty_have_filled(void (*fill)(char *, size_t), char *buffer);
/* Returns the last 8 bytes of its data, as if they were a larger block. */
char *faulty_echo(char *bytes);
/* Returns with every callee-saved register, the stack pointer and the direction flag wrong. */
void faulty_clobber(void);
/* Makes a harmless system call on each turn, and a refused one at the end. */
long faulty_spin(const volatile long *until_set);

#endif
