/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/profiled/resident.h"
#include "tests/e2e/subject/scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#define OWN_FILE "/proc/self/exe"
#define ROUNDS 150

static void describe(void)
{
    char *text = resident_describe();
    puts(text);
    free(text);
}

SCENARIO(libc_state)
{
    describe();
    REQUIRE(setlocale(LC_ALL, "C.UTF-8") && !setenv("RESIDENT", "set", 1));
    REQUIRE(!setenv("TZ", "EAST-3", 1));
    describe();
    errno = EDOM;
    int before = resident_fail(ERANGE);
    printf("%d %d\n", before == EDOM, errno == ERANGE);
}

static void *count_to_three(void *unused)
{
    (void)unused;
    resident_count();
    resident_count();
    return (void *)(long)resident_count();
}

SCENARIO(programs_threads)
{
    long sum = resident_count();
    for (int round = 0; round < 40; round++) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++)
            REQUIRE(!pthread_create(&threads[i], NULL, count_to_three, NULL));
        for (int i = 0; i < 4; i++) {
            void *result;
            REQUIRE(!pthread_join(threads[i], &result));
            sum += (long)result;
        }
    }
    printf("%ld %d\n", sum, resident_count());
}

static long square(long number)
{
    static __thread long own;
    own += number;
    return own * own;
}

SCENARIO(librarys_threads)
{
    long sum = 0;
    for (int round = 0; round < 10; round++)
        sum += resident_spread(8, square);
    printf("%ld\n", sum);
}

static void *keep_allocating(void *unused)
{
    for (;;)
        free(resident_describe());
    return unused;
}

SCENARIO(fork_beside_a_thread)
{
    pthread_t thread;
    REQUIRE(resident_count() == 1 && !pthread_create(&thread, NULL, keep_allocating, NULL));
    for (int round = 0; round < 10; round++) {
        int status;
        pid_t child = fork();
        if (!child)
            _exit(resident_count() + (int)resident_spread(3, square));
        REQUIRE(waitpid(child, &status, 0) == child);
        printf("%d", WEXITSTATUS(status));
    }
    puts("");
    REQUIRE(!fflush(stdout));
    _exit(0);
}

SCENARIO(exits)
{
    resident_at_exit();
    if (*argument)
        resident_exit(7);
    puts("leaving");
}

/* With an argument, these pass it where the profile has no rule. */
SCENARIO(stream)
{
    FILE *file = fopen(OWN_FILE, "r");
    REQUIRE(file);
    int first = fgetc(file);
    int second = resident_from_stream(*argument ? NULL : file, file);
    printf("%d %d %d\n", first, second, fgetc(file));
    REQUIRE(!fclose(file));
}

SCENARIO(descriptor)
{
    int file = open(OWN_FILE, O_RDONLY);
    printf("%d\n", resident_from_descriptor(*argument ? -1 : file, file));
}

SCENARIO(path)
{
    printf("%d\n", resident_from_path(*argument ? NULL : OWN_FILE, OWN_FILE));
}

SCENARIO(reused_descriptor)
{
    int file = open(OWN_FILE, O_RDONLY);
    REQUIRE(resident_from_descriptor(file, -1) > 0 && !close(file));
    REQUIRE(open("/bin/sh", O_RDONLY) == file);
    printf("%d\n", resident_from_descriptor(-1, file));
}

static int say_hello(void)
{
    return puts("hello") > 0;
}

SCENARIO(callback)
{
    printf("%d\n", resident_call(*argument ? NULL : say_hello, say_hello));
}

SCENARIO(kept_buffers)
{
    static _Alignas(4096) unsigned char arena[5 * 4096];
    unsigned seed = (unsigned)strtoul(argument, NULL, 10);
    REQUIRE(!setvbuf(stdout, NULL, _IOLBF, 0));
    for (int round = 0; round < ROUNDS; round++) {
        size_t extent = sizeof(arena) >> rand_r(&seed) % 10;
        size_t start = rand_r(&seed) % extent, size = 1 + rand_r(&seed) % (extent - start);
        long place = 1 + rand_r(&seed) % RESIDENT_PLACES;
        int choice = rand_r(&seed) % 8;
        if (choice < 3)
            resident_drop(place);
        if (choice == 0)
            resident_keep(place, arena + start, size);
        if (choice >= 3)
            resident_mix(rand_r(&seed), arena + start, size);
        arena[rand_r(&seed) % extent] += 3;
        printf("%lx\n", crc32(0, arena, sizeof(arena)));
    }
}
