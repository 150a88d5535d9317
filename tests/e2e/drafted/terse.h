/* SPDX-License-Identifier: Apache-2.0 */
/* A library whose header settles some rules, and leaves others to be seen in a run. */
#ifndef KEYWALL_TESTS_TERSE_H
#define KEYWALL_TESTS_TERSE_H

#include <stddef.h>
#include <stdio.h>

struct terse_stream {
    const char *next_in;
    unsigned avail_in;
    char *next_out;
    unsigned avail_out;
    void *(*alloc)(size_t size);
};

struct terse_box {
    long sides[3];
};

typedef int terse_reader(void *context, char *buffer, size_t length);

/* The header says enough. */
void terse_pump(struct terse_stream *stream);
void terse_squares(int *squares, size_t count);
int terse_first(terse_reader *reader, void *context);
void terse_print(FILE *file, double scale, int *printed);
struct terse_box terse_cube(long side);
int terse_has(const char *path);

/* Only a run shows what these need. */
void terse_paint(char *canvas, int across, int down);
void terse_stamp(char *label);
void terse_stereo(short *samples, int frames);
void terse_watch(char *log, size_t size);
void terse_tick(void);
void terse_ask(int question, ...);
int terse_peek(const char *what);
int terse_take(int from);
int terse_peek_beside(const char *stem);
int terse_setting(void);
void terse_greet(void);

/* No rule that learn drafts describes this. */
void terse_call(unsigned long function);

#endif
