/* SPDX-License-Identifier: Apache-2.0 */
/*
 * "fork-storm FORKS FILE" forks beside threads that take signals, start threads, load a library and
 * open the file from libhabits.so. Each child opens it too. It prints how often each came round.
 */
#include "tests/e2e/ordinary/habits.h"
#include "tests/e2e/subject/scenario.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *file;
static atomic_bool done;

static void ignore(int number)
{
    (void)number;
}

static void *nothing(void *unused)
{
    return unused;
}

static void take_a_signal(void)
{
    REQUIRE(raise(SIGUSR1) == 0);
}

static void start_a_thread(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void work_inside(void)
{
    REQUIRE(habits_open(file) && habits_use(1));
}

static void load_a_library(void)
{
    void *library = dlopen("libz.so.1", RTLD_NOW);
    REQUIRE(library && dlclose(library) == 0);
    usleep(500000);
}

static void *repeat(void *step)
{
    long rounds = 0;
    for (; !done; rounds++) {
        ((void (*)(void))step)();
        usleep(20000); /* leaves the emulated CPUs time for the forks */
    }
    return (void *)rounds;
}

int main(int count, char **arguments)
{
    void (*const steps[])(void) = {take_a_signal, start_a_thread, work_inside, load_a_library};
    pthread_t threads[4];
    REQUIRE(count == 3 && signal(SIGUSR1, ignore) != SIG_ERR);
    file = arguments[2];
    for (size_t i = 0; i < 4; i++)
        REQUIRE(pthread_create(&threads[i], NULL, repeat, (void *)steps[i]) == 0);
    for (long forks = strtol(arguments[1], NULL, 10); forks > 0; forks--) {
        int status;
        pid_t child = fork();
        if (child == 0)
            _exit(raise(SIGUSR1) == 0 && habits_open(file) ? 0 : 1);
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    done = true;
    for (size_t i = 0; i < 4; i++) {
        void *rounds;
        REQUIRE(pthread_join(threads[i], &rounds) == 0);
        printf("%ld\n", (long)rounds);
    }
}
