/* SPDX-License-Identifier: Apache-2.0 */
/* A correct library that does awkward things with the buffers that it is lent. */
#ifndef KEYWALL_TESTS_BORROWER_H
#define KEYWALL_TESTS_BORROWER_H

#include <stdbool.h>
#include <stddef.h>

struct borrower_span {
    unsigned char *next;
    size_t room;
    size_t position; /* Moves in place of "next", if it starts above 0. */
    unsigned char *mark;
};

/*
 * Copies and mixes bytes among the buffers as the seed says, and calls back halfway. Returns a
 * pointer into "a", and stores one into "b".
 */
unsigned char *borrower_stir(unsigned seed, unsigned char *a, size_t a_size, unsigned char *b,
                             size_t b_size, const unsigned char *source, size_t source_size,
                             unsigned char **end, void (*halfway)(void));
/* Both produce "count" bytes from the source, and set "mark" to the first. */
void borrower_advance(struct borrower_span *span, const unsigned char *source, size_t count);
void borrower_append(struct borrower_span *span, const unsigned char *source, size_t count);
/* Produces one byte, however long the source is. */
void borrower_peek(struct borrower_span *span, const unsigned char *source, size_t size);
/* Leaves the buffer's address in the rest of the result's register. */
bool borrower_is_zero(unsigned char *byte);
/* Its profile says that it only reads the second buffer. */
void borrower_clear_both(unsigned char *a, unsigned char *b, size_t size);

struct borrower_self {
    char *next; /* Into "bytes", once the library has seen the struct. */
    char bytes[8];
    long status;
    long programs_own;
};
void borrower_put(struct borrower_self *self, char byte);
/* Calls back, unless that is null, and then sets the status. */
void borrower_set(struct borrower_self *self, long status, void (*first)(void));

struct borrower_wide {
    long words[12];
};
long borrower_last(struct borrower_wide wide);

int borrower_count(void);

/* Each stores 1 through its argument, unless that is null, and returns its own number. */
typedef int borrower_method(int *target);
struct borrower_methods {
    borrower_method *first;
    borrower_method *second;
};
borrower_method *borrower_method_in_code(void);
const struct borrower_methods *borrower_constant_methods(void);
const struct borrower_methods *borrower_variable_methods(void);
extern const struct borrower_methods borrower_exported_methods;
/* Calls it, if it is one of the library's own. */
int borrower_recognises(borrower_method *method);

#endif
