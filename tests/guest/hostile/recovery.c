/* SPDX-License-Identifier: Apache-2.0 */
/* What a program sees under "on-violation: fail". */
#include "tests/e2e/subject/scenario.h"
#include "tests/guest/hostile/hostile.h"
#include "tests/resident.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long violate(void)
{
    static long target;
    return hostile_act(ACT_WRITE, (uintptr_t)&target, 0);
}

static long count(long more)
{
    return hostile_act(ACT_COUNT, (uintptr_t)more, 0);
}

SCENARIO(ends_by)
{
    static const char *const names[] = {
        [ACT_WRITE] = "write",   [ACT_ABORT] = "abort",     [ACT_EXIT] = "exit",
        [ACT_DIVIDE] = "divide", [ACT_RECURSE] = "recurse", [ACT_TRAP_FLAG] = "trap"};
    int act = 0;
    while (act < ACT_TRAP_FLAG && (!names[act] || strcmp(names[act], argument) != 0))
        act++;
    for (int round = 0; round < 2; round++) {
        long before = count(5);
        long result = hostile_act(act, 8, 0);
        printf("%ld %ld %d\n", before, result, errno == ENOTRECOVERABLE);
    }
}

static void ignore(void *context, const char *text)
{
    (void)context, (void)text;
}

static void *use_old_objects(void *parser)
{
    printf("%d ", hostile_parse(parser, 0, 0));
    hostile_free(parser);
    return NULL;
}

SCENARIO(old_objects)
{
    struct hostile_stream stream = {0};
    pthread_t thread;
    hostile_parser *parser = hostile_new();
    hostile_set(parser, ignore, NULL);
    REQUIRE(hostile_stream_open(&stream) == 0 && stream.state && violate() == -1);
    hostile_parser *fresh = hostile_new();
    hostile_set(fresh, ignore, NULL);
    REQUIRE(!pthread_create(&thread, NULL, use_old_objects, parser) && !pthread_join(thread, NULL));
    printf("%d ", hostile_stream_move(&stream, 0));
    hostile_stream_close(&stream);
    printf("%d %d\n", !stream.state, hostile_parse(fresh, 0, 0));
}

static void violate_and_go_on(void *context, const char *text)
{
    (void)context;
    long result = violate();
    printf("%ld %ld %s, ", result, count(1), text);
}

SCENARIO(in_a_callback)
{
    hostile_parser *parser = hostile_new();
    hostile_set(parser, violate_and_go_on, NULL);
    int result = hostile_parse(parser, 0, 0);
    printf("%d %ld\n", result, count(1));
}

static void *get_stuck(void *act)
{
    return (void *)hostile_act((int)(long)act, 0, 0);
}

/* Neither has touched anything of the program's, so each is tried again until it has no tries left.
 */
SCENARIO(stuck_threads)
{
    pthread_t threads[2];
    const long acts[] = {ACT_WAIT, ACT_SPIN};
    for (int i = 0; i < 2; i++)
        REQUIRE(!pthread_create(&threads[i], NULL, get_stuck, (void *)acts[i]));
    for (int i = 0; i < 2; i++) {
        void *result;
        while (pthread_tryjoin_np(threads[i], &result)) {
            usleep(1000);
            violate();
        }
        printf("%ld\n", (long)result);
    }
}

SCENARIO(after_a_fork)
{
    pthread_t thread;
    int status;
    REQUIRE(!pthread_create(&thread, NULL, get_stuck, (void *)ACT_WAIT));
    while (!count(0))
        usleep(1000);
    pid_t child = fork();
    if (!child)
        _exit(violate() == -1 ? (int)count(7) : 1);
    REQUIRE(waitpid(child, &status, 0) == child);
    printf("%d %ld\n", WEXITSTATUS(status), count(0));
    REQUIRE(!fflush(stdout));
    _exit(0);
}

SCENARIO(a_worker_crashes)
{
    long result = hostile_act(ACT_WORKER_CRASHES, 8, 0);
    printf("%ld %ld\n", result, count(1));
}

SCENARIO(no_page_is_hidden)
{
    printf("%ld\n", hostile_act(ACT_HIDE_A_PAGE, 0, 0));
}

SCENARIO(flood)
{
    long before = resident_kibibytes(); /* Its own code is paged in by this. */
    for (int round = 0; round < 300; round++) {
        struct hostile_stream stream = {0};
        hostile_parser *parser = hostile_new();
        REQUIRE(parser && hostile_stream_open(&stream) == 0 && violate() == -1);
        hostile_free(parser);
        hostile_stream_close(&stream);
        before = round == 30 ? resident_kibibytes() : before;
    }
    printf("%ld\n", resident_kibibytes() - before);
}

/* For the benchmark: the mean, in nanoseconds of the CPU's. */
SCENARIO(timed)
{
    const long rounds = 100;
    struct timespec start, end;
    REQUIRE(violate() == -1 && count(1) == 1 && !clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &start));
    for (long round = 0; round < rounds; round++)
        REQUIRE(violate() == -1 && count(1) == 1);
    REQUIRE(!clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &end));
    printf("%ld\n",
           ((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec) / rounds);
}

SCENARIO(no_error_value)
{
    printf("%ld\n", hostile_over_read("", 1));
}
