/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/profiled/resident.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wctype.h>

#define MAX_THREADS 16
#define STEPS 12

static iconv_t converter;

static void open_converter(void)
{
    converter = iconv_open("UTF-8", "KOI8-R");
}

char *resident_describe(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char letter[] = "\xf6", converted[8] = "", *in = letter, *out = converted, *text;
    size_t in_size = 1, out_size = sizeof(converted);
    pthread_once(&once, open_converter);
    iconv(converter, &in, &in_size, &out, &out_size);
    const char *word = getenv("RESIDENT");
    int hour = localtime(&(time_t){0})->tm_hour;
    int length =
        asprintf(&text, "%s %d %d %s", converted, !!iswalpha(0xe9), hour, word ? word : "-");
    return length < 0 ? NULL : text;
}

static int count(void)
{
    static __thread int calls;
    return ++calls;
}

__attribute__((used)) static int (*choose_count(void))(void)
{
    return count;
}

int resident_count(void) __attribute__((ifunc("choose_count")));

struct job {
    pthread_t thread;
    long (*work)(long);
    long number;
};

static void *run(void *argument)
{
    struct job *job = argument;
    job->number = job->work(job->number) * count();
    return NULL;
}

long resident_spread(int threads, long (*work)(long))
{
    struct job jobs[MAX_THREADS];
    long sum = 0;
    for (int i = 0; i < threads; i++) {
        jobs[i] = (struct job){.work = work, .number = i};
        if (pthread_create(&jobs[i].thread, NULL, run, &jobs[i]))
            abort();
    }
    for (int i = 0; i < threads; i++) {
        pthread_join(jobs[i].thread, NULL);
        sum += jobs[i].number;
    }
    return sum;
}

int resident_fail(int error)
{
    int before = errno;
    errno = error;
    return before;
}

static void say_goodbye(void)
{
    puts("goodbye");
}

void resident_at_exit(void)
{
    if (atexit(say_goodbye))
        abort();
}

void resident_exit(int status)
{
    exit(status);
}

int resident_from_stream(FILE *stream, FILE *other)
{
    return fgetc(stream ? stream : other);
}

int resident_from_descriptor(int descriptor, int other)
{
    unsigned char byte = 0;
    return read(descriptor < 0 ? other : descriptor, &byte, 1) < 0 ? -errno : byte;
}

int resident_from_path(const char *path, const char *other)
{
    int descriptor = open(path ? path : other, O_RDONLY);
    int result = descriptor < 0 ? -errno : resident_from_descriptor(descriptor, -1);
    if (descriptor >= 0)
        close(descriptor);
    return result;
}

int resident_call(int (*function)(void), int (*other)(void))
{
    return (function ? function : other)() + count();
}

static struct held {
    unsigned char *start;
    size_t size;
} held[RESIDENT_PLACES + 1];

void resident_keep(long place, unsigned char *buffer, size_t size)
{
    held[place] = (struct held){buffer, size};
}

void resident_drop(long place)
{
    held[place].size = 0;
}

void resident_mix(unsigned seed, unsigned char *buffer, size_t size)
{
    held[0] = (struct held){buffer, size};
    for (int step = 0; step < STEPS; step++) {
        struct held from = held[rand_r(&seed) % (RESIDENT_PLACES + 1)];
        struct held to = held[rand_r(&seed) % (RESIDENT_PLACES + 1)];
        if (!from.size || !to.size)
            continue;
        size_t read = rand_r(&seed) % from.size, written = rand_r(&seed) % to.size;
        size_t most = from.size - read < to.size - written ? from.size - read : to.size - written;
        memmove(to.start + written, from.start + read, rand_r(&seed) % (most + 1));
        to.start[written]++;
    }
}
