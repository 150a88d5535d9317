/* SPDX-License-Identifier: Apache-2.0 */
/* A library that does each thing that a profile can describe. */
#ifndef KEYWALL_TESTS_DESCRIBED_H
#define KEYWALL_TESTS_DESCRIBED_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct described_methods {
    long version;
    long (*visit)(long);
};

struct described_stream {
    void *(*allocate)(size_t);
    long *state;
};

long *described_secret(void);
long described_visit(long (*visit)(long), long argument);
long described_visit_late(long a, long b, long c, long d, long e, long f, double scale,
                          double (*visit)(double, long));
void described_keep(const struct described_methods *methods);
long described_visit_kept(long argument);
long described_ask(void (*answer)(const char *question, char *reply, size_t size));
const char *described_name(long number);
long *described_public(void);
char *described_private_text(void);
void described_open(struct described_stream *stream);
/* How many calls to described_visit have been unwound. */
long described_cleanups(void);

long *objects_new(void);

#ifdef __cplusplus
}
#endif

#endif
