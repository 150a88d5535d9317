/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/drafted/terse.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It is in no header. */
void terse_secret(char *to, size_t size);

static char *watched;

void terse_pump(struct terse_stream *stream)
{
    for (; stream->avail_in && stream->avail_out; stream->avail_in--, stream->avail_out--)
        *stream->next_out++ = *stream->next_in++;
}

void terse_squares(int *squares, size_t count)
{
    for (size_t i = 0; i < count; i++)
        squares[i] = (int)(i * i);
}

int terse_first(terse_reader *reader, void *context)
{
    char bytes[8];
    return reader(context, bytes, sizeof(bytes)) ? bytes[0] : -1;
}

void terse_print(FILE *file, double scale, int *printed)
{
    *printed = fprintf(file, "%.1f\n", scale);
}

struct terse_box terse_cube(long side)
{
    return (struct terse_box){{side, side, side}};
}

int terse_has(const char *path)
{
    return access(path, R_OK) == 0;
}

void terse_paint(char *canvas, int across, int down)
{
    memset(canvas, '#', (size_t)across * (size_t)down);
}

void terse_stamp(char *label)
{
    memcpy(label, "terse 1.0.0", sizeof("terse 1.0.0"));
}

void terse_stereo(short *samples, int frames)
{
    for (int i = 0; i < 2 * frames; i++)
        samples[i] = (short)(i + 1);
}

void terse_watch(char *log, size_t size)
{
    watched = memset(log, 0, size);
}

void terse_tick(void)
{
    watched[0]++;
}

void terse_ask(int question, ...)
{
    va_list rest;
    va_start(rest, question);
    *va_arg(rest, long *) = 2L * question;
    va_end(rest);
}

int terse_take(int from)
{
    char byte = 0;
    return read(from, &byte, 1) == 1 ? byte : -1;
}

int terse_peek(const char *what)
{
    int file = open(what, O_RDONLY);
    int byte = terse_take(file);
    close(file);
    return byte;
}

int terse_peek_beside(const char *stem)
{
    char path[256];
    (void)snprintf(path, sizeof(path), "beside-%s", stem);
    return terse_peek(path);
}

int terse_setting(void)
{
    char path[PATH_MAX], real[PATH_MAX];
    (void)snprintf(path, sizeof(path), "%s/.terse", getenv("HOME"));
    return fflush(stdout) == 0 && realpath(path, real) ? terse_peek(real) : -1;
}

void terse_greet(void)
{
    puts("hello");
}

void terse_call(unsigned long function)
{
    ((void (*)(void))function)();
    puts("called");
}

void terse_secret(char *to, size_t size)
{
    memset(to, 's', size);
}
