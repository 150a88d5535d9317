/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/profiled/borrower.h"

#include <stdlib.h>
#include <string.h>

#define STEPS 40

unsigned char *borrower_stir(unsigned seed, unsigned char *a, size_t a_size, unsigned char *b,
                             size_t b_size, const unsigned char *source, size_t source_size,
                             unsigned char **end, void (*halfway)(void))
{
    const unsigned char *const buffers[] = {a, b, source};
    const size_t sizes[] = {a_size, b_size, source_size};
    for (int step = 0; step < STEPS; step++) {
        size_t from = rand_r(&seed) % 3;
        size_t to = rand_r(&seed) % 2;
        /* Odd addresses are left to the callback. */
        const unsigned char *read = buffers[from] + rand_r(&seed) % sizes[from];
        unsigned char *written = (to ? b : a) + rand_r(&seed) % sizes[to];
        if ((size_t)read % 2 == 0 && (size_t)written % 2 == 0)
            *written = (unsigned char)(*written + *read + (read < written && from == to));
        if (step == STEPS / 2)
            halfway();
    }
    *end = b + rand_r(&seed) % (b_size + 1);
    return a + rand_r(&seed) % (a_size + 1);
}

static void produce(struct borrower_span *span, const unsigned char *source, size_t count)
{
    span->mark = span->next + span->position;
    for (size_t i = 0; i < count; i++)
        span->mark[i] = (unsigned char)(source[i] + 1);
}

void borrower_advance(struct borrower_span *span, const unsigned char *source, size_t count)
{
    produce(span, source, count);
    span->next += count;
    span->room -= count;
}

void borrower_append(struct borrower_span *span, const unsigned char *source, size_t count)
{
    produce(span, source, count);
    span->position += count;
}

void borrower_peek(struct borrower_span *span, const unsigned char *source, size_t size)
{
    produce(span, source, size != 0);
}

__asm__(".globl borrower_is_zero\n"
        ".type borrower_is_zero, @function\n"
        "borrower_is_zero:\n"
        "mov %rdi, %rax\n"
        "cmpb $0, (%rdi)\n"
        "sete %al\n"
        "ret");

void borrower_clear_both(unsigned char *a, unsigned char *b, size_t size)
{
    memset(a, 0, size);
    memset(b, 0, size);
}

void borrower_put(struct borrower_self *self, char byte)
{
    self->next = self->next ? self->next : self->bytes;
    *self->next++ = byte;
}

void borrower_set(struct borrower_self *self, long status, void (*first)(void))
{
    if (first)
        first();
    self->status = status;
}

long borrower_last(struct borrower_wide wide)
{
    return wide.words[11];
}

#define METHOD(name, number)                                                                       \
    static int name(int *target)                                                                   \
    {                                                                                              \
        if (target)                                                                                \
            *target = 1;                                                                           \
        return number;                                                                             \
    }
METHOD(in_code, 1)
METHOD(constant, 2)
METHOD(variable, 3)
METHOD(exported, 4)

const struct borrower_methods borrower_exported_methods = {exported, in_code};

borrower_method *borrower_method_in_code(void)
{
    return in_code;
}

const struct borrower_methods *borrower_constant_methods(void)
{
    static const struct borrower_methods methods = {constant, in_code};
    return &methods;
}

const struct borrower_methods *borrower_variable_methods(void)
{
    static volatile struct borrower_methods methods = {variable, in_code};
    return (const struct borrower_methods *)&methods;
}

int borrower_recognises(borrower_method *method)
{
    borrower_method *volatile called = method;
    return method == in_code ? called(NULL) : 0;
}
