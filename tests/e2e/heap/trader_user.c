/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/heap/trader.h"
#include "tests/e2e/subject/scenario.h"
#include "tests/resident.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOARD (24UL << 20)
#define THREADS 3

static const size_t sizes[] = {200, 1300, 4400, 17000, 70000, 3UL << 20};

/* Prints how many KiB have become resident: with each hoard, and after the last is freed. */
SCENARIO(hoards)
{
    long before = resident_kibibytes();
    for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
        REQUIRE(trader_hoard(sizes[i], HOARD) >= HOARD);
        printf("%ld\n", resident_kibibytes() - before);
        trader_free_hoard();
    }
    printf("%ld\n", resident_kibibytes() - before);
}

/* Prints how many KiB of each size fit. */
SCENARIO(fill)
{
    for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
        printf("%zu\n", trader_hoard(sizes[i], HOARD) >> 10);
        trader_free_hoard();
    }
}

static sigjmp_buf escape;
static volatile sig_atomic_t ticks;

static void arm(void)
{
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 300}, NULL) == 0);
}

static void interrupt(int number)
{
    (void)number;
    trader_trade((unsigned)++ticks, 50);
    if (ticks % 8 == 0)
        siglongjmp(escape, 1);
    arm();
}

SCENARIO(signals)
{
    static unsigned seed;
    REQUIRE(signal(SIGALRM, interrupt) != SIG_ERR);
    sigsetjmp(escape, 1);
    if (ticks < 400) {
        for (arm();;)
            trader_trade(seed++, 1000000);
    }
    trader_trade(1, 10000);
    printf("%d\n", ticks);
}

static pthread_t threads[THREADS];
static int stop;

static void *keep_trading(void *unused)
{
    for (unsigned seed = (unsigned)gettid(); !__atomic_load_n(&stop, __ATOMIC_RELAXED);)
        trader_trade(seed++, 5000);
    return unused;
}

static void start_traders(void)
{
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, keep_trading, NULL) == 0);
}

static void stop_traders(void)
{
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

SCENARIO(forks)
{
    int children = 0;
    start_traders();
    for (int status; children < 20; children++) {
        pid_t child = fork();
        if (child == 0) {
            trader_trade((unsigned)children, 3000);
            _exit(0);
        }
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    stop_traders();
    printf("%d\n", children);
}

/* Each hoard that is freed makes the heap look for caches to empty. */
SCENARIO(purges)
{
    int rounds = 0;
    start_traders();
    for (; rounds < 40; rounds++) {
        trader_hoard(70000, HOARD);
        trader_free_hoard();
    }
    stop_traders();
    printf("%d\n", rounds);
}
