/* SPDX-License-Identifier: Apache-2.0 */
/* The program of a private runtime: it hands the monitor a few functions, and rests. */
#include "sdk/runtime/program.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Calls run on the domain's stacks. This one holds the thread's variables, and ends the thread. */
#define RESTING_STACK (256UL << 10)

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names. */
void __cxa_finalize(void *object);
int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void),
                      void *object);
/* NOLINTEND(bugprone-reserved-identifier) */

struct kw_program kw_program;
static bool has_fork_handlers;
static __thread char gap[KW_RUNTIME_TLS_GAP] __attribute__((aligned(4096), used));

static void *load(const char *path)
{
    return dlopen(path, RTLD_LAZY);
}

static const char *load_error(void)
{
    return dlerror();
}

static void unload(void *library)
{
    dlclose(library);
}

static void *rest(void *exports)
{
    jmp_buf place;
    if (!_setjmp(place))
        kw_program.serve(KW_SERVICE_REST, (long)place, (long)&errno, (long)exports, 0);
    return NULL;
}

static void end_thread(void *place)
{
    _longjmp(place, 1);
}

static int new_thread(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, RESTING_STACK);
    int error = pthread_create(&thread, &attributes, rest, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

/* Libraries compare the streams that they are given with these three. */
static void follow(const char *locale, void *in, void *out, void *error)
{
    stdin = in;
    stdout = out;
    stderr = error;
    (void)setlocale(LC_ALL, locale);
}

static long fork_runtime(void)
{
    return fork();
}

static void finish(void)
{
    __cxa_finalize(NULL);
    (void)fflush(NULL);
}

void exit(int status)
{
    kw_program.serve(KW_SERVICE_EXIT, status, 0, 0, 0);
    abort();
}

int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void), void *object)
{
    has_fork_handlers = true;
    return KW_LIBCS(__register_atfork)(before, parent, child, object);
}

int main(void)
{
    struct kw_runtime_exports exports = {
        load,         load_error, unload,  new_thread, end_thread, follow,
        fork_runtime, finish,     realloc, free,       &environ,   &has_fork_handlers,
    };
    if (!getauxval(KW_AT_SERVICE)) {
        (void)fputs(KW_RUNTIME_FILE ": only Keywall's monitor starts this\n", stderr);
        return 2;
    }
    /* It is used only by constructors that run before the program's libc is ready. */
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    kw_program = (struct kw_program){(kw_service_function *)getauxval(KW_AT_SERVICE),
                                     getauxval(KW_AT_ARENA_START), getauxval(KW_AT_ARENA_SIZE)};
    rest(&exports);
    return 0;
}
