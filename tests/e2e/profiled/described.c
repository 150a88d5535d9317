/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/profiled/described.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long secret = 0x5ec2e75ec2e7;
static long cleanups;
static const struct described_methods *kept;

long *described_secret(void)
{
    return &secret;
}

static void count_cleanup(const long *finished)
{
    cleanups += !*finished;
}

long described_visit(long (*visit)(long), long argument)
{
    __attribute__((cleanup(count_cleanup))) long finished = 0;
    long result = visit(argument);
    finished = 1;
    return result + finished;
}

long described_visit_late(long a, long b, long c, long d, long e, long f, double scale,
                          double (*visit)(double, long))
{
    return (long)visit(scale, a + b + c + d + e + f) + 1;
}

void described_keep(const struct described_methods *methods)
{
    kept = methods;
}

long described_visit_kept(long argument)
{
    return kept->visit(argument) + kept->version;
}

long described_ask(void (*answer)(const char *question, char *reply, size_t size))
{
    char question[] = "how many?";
    char reply[16] = "";
    answer(question, reply, sizeof(reply));
    return strtol(reply, NULL, 10);
}

const char *described_name(long number)
{
    static char name[32];
    return snprintf(name, sizeof(name), "name %ld", number) > 0 ? name : NULL;
}

long *described_public(void)
{
    return calloc(1, sizeof(long));
}

char *described_private_text(void)
{
    return strdup("private");
}

void described_open(struct described_stream *stream)
{
    stream->state = stream->allocate ? stream->allocate(sizeof(long)) : malloc(sizeof(long));
    *stream->state = secret;
}

long described_cleanups(void)
{
    return cleanups;
}
