/* SPDX-License-Identifier: Apache-2.0 */
/* Scenarios for calls in and out, threads, signals and forks. */
#include "tests/e2e/sdk/keep.h"
#include "tests/e2e/subject/scenario.h"
#include "tests/resident.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 64

long secrets_on_entry(void);
long secrets_after(long (*function)(void));

static long peek(const uintptr_t *address)
{
    return (long)*address;
}

SCENARIO(callback_reads)
{
    HOLD("a");
    long secret = (long)ENTRY(keep_hide)("heap");
    printf("%lx\n", ENTRY(keep_call_out)((kw_function)peek, secret, 0));
}

SCENARIO(other_domain_reads)
{
    HOLD("a");
    HOLD("b");
    const volatile int *secret = (const volatile int *)KW_GATE(argument, keep_hide)("heap");
    printf("%ld\n", ENTRY(keep_spin_until)(secret));
}

SCENARIO(nesting)
{
    HOLD("a");
    HOLD("b");
    kw_function a_count = (kw_function)ENTRY(keep_count);
    kw_function b_out = (kw_function)KW_GATE("b", keep_call_out);
    REQUIRE(ENTRY(keep_call_out)(a_count, 0, 0) == 101);
    REQUIRE(ENTRY(keep_call_out)(b_out, (long)a_count, 0) == 102);
    REQUIRE(ENTRY(keep_call_gate)(ENTRY(keep_count)) == 103);
    REQUIRE(ENTRY(keep_call_gate)(KW_GATE("b", keep_count)) == 101);
}

static __attribute__((noinline)) long secrets_below(void)
{
    volatile uintptr_t stack[512];
    long found = 0;
    __asm__ volatile("" : "=m"(stack));
    for (int i = 0; i < 512; i++)
        found += stack[i] == SECRET;
    return found;
}

/* The control calls the probe from inside, where the secret is there to be seen. */
SCENARIO(registers)
{
    HOLD("a");
    HOLD("b");
    __auto_type call_gate = ENTRY(keep_call_gate);
    __auto_type other = KW_GATE("b", keep_count);
    printf("%ld ", secrets_after(ENTRY(keep_return)));
    printf("%ld ", ENTRY(keep_call_out)((kw_function)secrets_on_entry, 0, 0));
    call_gate(other);
    printf("%ld ", secrets_below());
    printf("%d\n", call_gate(secrets_on_entry) > 5);
}

SCENARIO(narrow_results)
{
    HOLD("a");
    long nothing = ((long (*)(void))(kw_function)ENTRY(keep_return_nothing))();
    long byte = ((long (*)(void))(kw_function)ENTRY(keep_return_a_byte))();
    printf("%lx %lx %lx\n", nothing, byte, ENTRY(keep_return_it_whole)());
}

static volatile int signalled;
static volatile long seen_in_frame;

static void on_signal(int signal, siginfo_t *info, void *frame)
{
    const ucontext_t *context = frame;
    const uintptr_t secret = SECRET;
    (void)signal;
    (void)info;
    seen_in_frame = memmem(context->uc_mcontext.gregs, sizeof(gregset_t), &secret, 8) ||
                    memmem(context->uc_mcontext.fpregs, 512, &secret, 8);
    signalled = ENTRY(keep_churn)(5) == 15;
}

static void start_timer(int which, int signal, long microseconds)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    REQUIRE(sigaction(signal, &action, NULL) == 0 && setitimer(which, &timer, NULL) == 0);
}

SCENARIO(signal_inside)
{
    HOLD("a");
    start_timer(ITIMER_VIRTUAL, SIGVTALRM, 100000);
    REQUIRE(ENTRY(keep_spin_until)(&signalled) == 1 && !seen_in_frame);
}

static pthread_barrier_t barrier;

static void *count_later(void *unused)
{
    (void)unused;
    pthread_barrier_wait(&barrier);
    REQUIRE(ENTRY(keep_count)() > 100);
    return NULL;
}

static long make_thread(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, count_later, NULL) == 0);
    return (long)thread;
}

SCENARIO(threads)
{
    long threads[3] = {0};
    pthread_barrier_init(&barrier, NULL, 4);
    threads[0] = make_thread();
    HOLD("a");
    threads[1] = make_thread();
    threads[2] = ENTRY(keep_thread)(count_later, NULL);
    if (!threads[2])
        threads[2] = ENTRY(keep_call_out)((kw_function)make_thread, 0, 0);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_join((pthread_t)threads[i], NULL) == 0);
    REQUIRE(ENTRY(keep_count)() == 104);
}

static void *print_word(void *address)
{
    pthread_barrier_wait(&barrier);
    printf("%lx\n", *(uintptr_t *)address);
    return NULL;
}

SCENARIO(thread_made_inside_reads)
{
    HOLD("a");
    pthread_barrier_init(&barrier, NULL, 2);
    long thread = ENTRY(keep_thread)(print_word, ENTRY(keep_hide)("heap"));
    pthread_barrier_wait(&barrier);
    pthread_join((pthread_t)thread, NULL);
}

static long (*churns[4])(long);
static long calls_each;

static void churn(long count)
{
    for (long i = 0; i < count; i++)
        REQUIRE(churns[i % 4](i) == i * 3);
}

static void *churn_twice(void *unused)
{
    (void)unused;
    for (int half = 0; half < 2; half++) {
        pthread_barrier_wait(&barrier);
        churn(calls_each / 2);
        pthread_barrier_wait(&barrier);
    }
    pthread_barrier_wait(&barrier); /* Stay until the last size is read. */
    return NULL;
}

static void fork_and_churn(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        HOLD("a");
        churn(200);
        _exit(0);
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static pthread_barrier_t depth;

/* Holds a stack of every domain until all threads do, and goes on with a second of each. */
static long descend(long level)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    churn(400);
    if (level == 8)
        return pthread_barrier_wait(&depth);
    return KW_GATE(names[level % 4], keep_call_out)((kw_function)descend, level + 1, 0);
}

static long raise_alarm(void)
{
    return raise(SIGALRM);
}

static void *stress_thread(void *unused)
{
    descend(0);
    /* A thread's first signal inside a domain touches new pages, so it comes before the count. */
    REQUIRE(ENTRY(keep_call_gate)(raise_alarm) == 0);
    return churn_twice(unused);
}

/* Prints the resident size after each half of the calls. Every stack is made before the first. */
SCENARIO(stress)
{
    pthread_t threads[THREADS];
    calls_each = strtol(argument, NULL, 10) / THREADS + 1;
    for (int i = 0; i < 4; i++) {
        char name[] = {(char)('a' + i), '\0'};
        HOLD(name);
        churns[i] = KW_GATE(name, keep_churn);
    }
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    pthread_barrier_init(&depth, NULL, THREADS);
    start_timer(ITIMER_REAL, SIGALRM, 10000);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, stress_thread, NULL) == 0);
    for (int half = 0; half < 2; half++) {
        pthread_barrier_wait(&barrier);
        for (int i = 0; i < 3; i++)
            fork_and_churn();
        pthread_barrier_wait(&barrier);
        printf("%ld\n", resident_kibibytes());
    }
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
    REQUIRE(signalled);
}
