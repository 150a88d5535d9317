/* SPDX-License-Identifier: Apache-2.0 */
/* terse-user ACT NUMBER [FILE]: calls one part of the library, and prints what came of it. */
#include "tests/e2e/drafted/terse.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

void terse_secret(char *to, size_t size);

static union {
    char bytes[1 << 16];
    short samples[1 << 15];
    int squares[1 << 14];
    long answer;
} room;

static int read_letter(void *context, char *buffer, size_t length)
{
    memset(buffer, *(const char *)context, length);
    return 1;
}

static void note_call(void)
{
    room.bytes[0] = 1;
}

static int use_declared(int number, const char *path)
{
    struct terse_stream stream = {"pumped", 6, room.bytes + 4 * (size_t)number, 100, malloc};
    int printed = 0;
    terse_pump(&stream);
    terse_squares(room.squares, (size_t)number);
    terse_print(stdout, number, &printed);
    return printed + terse_first(read_letter, "x") + (int)terse_cube(number).sides[2] +
           terse_has(path);
}

static int act(const char *name, int number, const char *path)
{
    if (strcmp(name, "declared") == 0)
        return use_declared(number, path);
    if (strcmp(name, "peek") == 0)
        return terse_peek(path);
    if (strcmp(name, "beside") == 0)
        return terse_peek_beside(path);
    if (strcmp(name, "setting") == 0)
        return terse_setting();
    if (strcmp(name, "take") == 0)
        return terse_take(open(path, O_RDONLY));
    if (strcmp(name, "input") == 0)
        return terse_take(0);
    if (strcmp(name, "paint") == 0)
        terse_paint(room.bytes, number, number + 4);
    if (strcmp(name, "stamp") == 0)
        terse_stamp(room.bytes);
    if (strcmp(name, "stereo") == 0)
        terse_stereo(room.samples, 10 * number);
    if (strcmp(name, "ask") == 0)
        terse_ask(number, &room.answer);
    if (strcmp(name, "secret") == 0)
        terse_secret(room.bytes, 7 * (size_t)number);
    if (strcmp(name, "greet") == 0)
        terse_greet();
    if (strcmp(name, "call") == 0)
        terse_call((unsigned long)note_call);
    if (strcmp(name, "watch") == 0) {
        terse_watch(room.bytes, 10 * (size_t)number);
        terse_tick();
    }
    return 0;
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    unsigned long sum = (unsigned long)act(words[1], (int)strtol(words[2], NULL, 10), words[3]);
    for (size_t i = 0; i < sizeof(room); i++)
        sum = 31 * sum + (unsigned char)room.bytes[i];
    printf("%lx\n", sum);
    return 0;
}
