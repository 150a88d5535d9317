/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/subject/subject.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long in_data = SECRET;
static long in_bss;
static long counter;
static long *from_constructor;

__attribute__((constructor)) static void construct(void)
{
    in_bss = SECRET;
    from_constructor = malloc(sizeof(*from_constructor));
    *from_constructor = SECRET;
}

static int farewell;

__attribute__((destructor)) static void destruct(void)
{
    if (farewell)
        printf("destructor saw %d\n", farewell);
    free(from_constructor);
}

static void at_exit(void)
{
    farewell++;
}

void subject_say_goodbye_at_exit(void)
{
    farewell = 1;
    if (atexit(at_exit) != 0)
        abort();
}

long subject_constructed(void)
{
    return *from_constructor == SECRET;
}

/* Deep enough that the caller's next calls don't write over it. */
static void *leave_on_stack(void *unused)
{
    volatile long deep[1024];
    volatile long *place = &deep[0];
    (void)unused;
    *place = SECRET;
    __asm__("" : "+r"(place));
    return (void *)place;
}

long *subject_secret(const char *place)
{
    void *address = NULL;
    pthread_t thread;
    if (strcmp(place, "heap") == 0)
        return from_constructor;
    if (strcmp(place, "data") == 0)
        return &in_data;
    if (strcmp(place, "bss") == 0)
        return &in_bss;
    if (strcmp(place, "stack") == 0)
        return leave_on_stack(NULL);
    if (pthread_create(&thread, NULL, leave_on_stack, NULL) == 0)
        pthread_join(thread, &address);
    return address;
}

static long count(void)
{
    return __atomic_add_fetch(&counter, 1, __ATOMIC_RELAXED);
}

long subject_count(void)
{
    return count();
}

__attribute__((used)) static long (*choose_count(void))(void)
{
    return count;
}

long subject_count_by_ifunc(void) __attribute__((ifunc("choose_count")));

long subject_weigh(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

double subject_weigh_varargs(int pairs, ...)
{
    va_list arguments;
    double total = 0;
    va_start(arguments, pairs);
    for (int i = 1; i <= pairs; i++) {
        total += i * (double)va_arg(arguments, long);
        total += i * va_arg(arguments, double);
    }
    va_end(arguments);
    return total;
}

static long weigh(const long *values, long size)
{
    long total = 0;
    for (long i = 0; i < size; i++)
        total += (i + 1) * values[i];
    return total;
}

long subject_weigh_bulk(struct subject_bulk bulk)
{
    return weigh(bulk.values, sizeof(bulk) / sizeof(long));
}

long subject_weigh_too_big(struct subject_too_big bulk)
{
    return weigh(bulk.values, sizeof(bulk) / sizeof(long));
}

long double subject_halve(long double value)
{
    return value / 2;
}

__int128 subject_square(long value)
{
    return (__int128)value * value;
}

long subject_call_back(long (*callback)(long), long value)
{
    long result = callback(value);
    count();
    return result;
}

long subject_call_neighbour(void)
{
    long result = neighbour_weigh(1, 2, 3, 4, 5, 6, 7, 8);
    count();
    return result;
}

long subject_read_through_neighbour(void)
{
    return neighbour_read(from_constructor);
}

void subject_jump(jmp_buf target)
{
    count();
    longjmp(target, 7);
}

long subject_read(int descriptor)
{
    char byte;
    long result = read(descriptor, &byte, 1);
    count();
    return result;
}

long subject_fork(void)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0)
        _exit(subject_churn(1, 100) == 0 ? 42 : 1);
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void drop_value(void *value)
{
    free(value);
    count();
}

long subject_use_thread_key(void)
{
    pthread_key_t key;
    return pthread_key_create(&key, drop_value) || pthread_setspecific(key, malloc(8));
}

void subject_nothing(void) {}
