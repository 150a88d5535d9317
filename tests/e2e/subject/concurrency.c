/* SPDX-License-Identifier: Apache-2.0 */
/* Scenarios about signals and threads. */
#include "tests/e2e/subject/scenario.h"
#include "tests/e2e/subject/subject.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static volatile int inside, stop;
static volatile long ticks, secrets_seen, counted_by_handlers;
static volatile long *volatile peek;

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

static void tick_every(long microseconds)
{
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    REQUIRE(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static void look_around(int number, siginfo_t *info, void *opaque)
{
    const ucontext_t *context = opaque;
    if (!inside || stop || number != SIGALRM || info->si_signo != SIGALRM)
        return;
    secrets_seen += context->uc_mcontext.gregs[REG_R8] == SECRET;
    secrets_seen += context->uc_mcontext.fpregs->_xmm[7].element[0] == (uint32_t)SECRET;
    subject_count();
    if (peek)
        printf("%lx\n", *peek);
    stop = 1;
}

SCENARIO(signal_inside)
{
    peek = *argument ? subject_secret(argument) : NULL;
    handle(SIGALRM, look_around, 0);
    tick_every(20000);
    long intact = subject_spin(&inside, &stop);
    tick_every(0);
    printf("intact %ld, handler saw %ld\n", intact, secrets_seen);
}

static void fork_once_inside(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (inside && !stop)
        stop = fork() ? 1 : 2;
}

static void *spin_across_a_fork(void *timer)
{
    REQUIRE(pthread_sigmask(SIG_UNBLOCK, timer, NULL) == 0);
    long intact = subject_spin(&inside, &stop);
    int status;
    if (stop == 2)
        _exit((int)intact);
    tick_every(0);
    REQUIRE(wait(&status) > 0);
    printf("intact %ld, and in the child %d\n", intact, WIFEXITED(status) && WEXITSTATUS(status));
    return NULL;
}

SCENARIO(fork_in_a_second_threads_handler)
{
    pthread_t thread;
    sigset_t timer;
    REQUIRE(sigemptyset(&timer) == 0 && sigaddset(&timer, SIGALRM) == 0);
    REQUIRE(sigprocmask(SIG_BLOCK, &timer, NULL) == 0);
    handle(SIGALRM, fork_once_inside, SA_RESTART);
    tick_every(20000);
    REQUIRE(pthread_create(&thread, NULL, spin_across_a_fork, &timer) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
}

static void count_too(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    subject_count();
    __atomic_add_fetch(&counted_by_handlers, 1, __ATOMIC_RELAXED);
}

static void *work(void *seed)
{
    for (long i = 0; i < 1000; i++) {
        REQUIRE(subject_weigh(i, 1, 1, 1, 1, 1, 1, 1, 1, i) == 11 * i + 44);
        REQUIRE(subject_call_neighbour() == 204);
    }
    REQUIRE(subject_churn((unsigned)(uintptr_t)seed, 100) == 0);
    return NULL;
}

/* Timer signals land at every point of a crossing, and their handler crosses too. */
SCENARIO(storm)
{
    pthread_t threads[64];
    long count = strtol(argument, NULL, 10);
    long rounds = 0;
    handle(SIGALRM, count_too, SA_RESTART);
    tick_every(3000);
    while (counted_by_handlers < 100) {
        for (long i = 0; i < count; i++)
            REQUIRE(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
        work(NULL);
        REQUIRE(subject_fork() == 42);
        for (long i = 0; i < count; i++)
            REQUIRE(pthread_join(threads[i], NULL) == 0);
        rounds++;
    }
    REQUIRE(signal(SIGALRM, SIG_IGN) != SIG_ERR);
    printf("lost %ld\n", (count + 1) * rounds * 1000 + counted_by_handlers + 1 - subject_count());
}

static void *use_key(void *unused)
{
    (void)unused;
    return (void *)subject_use_thread_key();
}

SCENARIO(thread)
{
    pthread_t thread;
    void *failed;
    int error = pthread_create(&thread, NULL, use_key, NULL);
    if (error) {
        puts(strerror(error));
        return;
    }
    REQUIRE(pthread_join(thread, &failed) == 0 && !failed);
    printf("%ld\n", subject_count());
}

static void *do_nothing(void *argument)
{
    return argument;
}

SCENARIO(short_threads)
{
    pthread_t thread;
    for (long i = strtol(argument, NULL, 10); i > 0; i--)
        REQUIRE(pthread_create(&thread, NULL, do_nothing, NULL) == 0 &&
                pthread_join(thread, NULL) == 0);
    puts("done");
}

static void clean_up(void *unused)
{
    (void)unused;
    puts("cleaning up");
    printf("%lx\n", *subject_secret("heap"));
}

static void *block_inside(void *descriptor)
{
    pthread_cleanup_push(clean_up, NULL);
    subject_read(*(int *)descriptor);
    pthread_cleanup_pop(0);
    return NULL;
}

SCENARIO(cancel)
{
    pthread_t thread;
    int ends[2];
    void *result;
    REQUIRE(pipe(ends) == 0 && pthread_create(&thread, NULL, block_inside, ends) == 0);
    usleep(200000); /* Cancelling works whether or not it is in read yet. */
    REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    printf("cancelled %d\n", result == PTHREAD_CANCELED);
}

static sigjmp_buf recovery;
static char alternate[1 << 16];

static void recover(int number, siginfo_t *info, void *context)
{
    stack_t stack;
    sigset_t mask;
    (void)context;
    REQUIRE(sigaltstack(NULL, &stack) == 0 && sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
    printf("signal %d at %p, on alternate %d %d, blocked %d\n", number, info->si_addr,
           (uintptr_t)&stack - (uintptr_t)alternate < sizeof(alternate), stack.ss_flags,
           sigismember(&mask, number));
    siglongjmp(recovery, 1);
}

SCENARIO(own_segv_handler)
{
    static volatile int faults;
    struct sigaction old;
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof(alternate)}, NULL) == 0);
    handle(SIGSEGV, recover, SA_ONSTACK);
    REQUIRE(sigaction(SIGSEGV, NULL, &old) == 0 && old.sa_sigaction == recover);
    (void)sigsetjmp(recovery, 1);
    peek = (long *)16;
    if (faults++ < 3)
        *peek = 1;
    if (faults == 4)
        printf("%lx\n", *subject_secret("heap"));
}

SCENARIO(read_with_signals_blocked)
{
    sigset_t all;
    REQUIRE(sigfillset(&all) == 0 && sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    printf("%lx\n", *subject_secret("heap"));
}

static void change_register(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = 77;
    ticks++;
}

SCENARIO(signal_semantics)
{
    struct sigaction old;
    sigset_t mask;
    handle(SIGUSR1, change_register, SA_RESETHAND);
    printf("rax %d\n", kill(getpid(), SIGUSR1));
    REQUIRE(sigaction(SIGUSR1, NULL, &old) == 0);
    printf("reset %d\n", old.sa_handler == SIG_DFL);

    /* The same handler again, and after each kind of change in between. */
    const int flags[] = {0, 0, SA_RESETHAND, SA_RESETHAND, 0, SA_RESTART, 0};
    for (size_t i = 0; i < sizeof(flags) / sizeof(*flags); i++) {
        if (i == 5)
            printf("%d ", signal(SIGUSR1, SIG_IGN) == SIG_DFL);
        handle(SIGUSR1, change_register, flags[i]);
        int result = kill(getpid(), SIGUSR1);
        REQUIRE(sigaction(SIGUSR1, NULL, &old) == 0);
        printf("%d %d %x\n", result, old.sa_handler == SIG_DFL, old.sa_flags);
    }

    handle(SIGSEGV, change_register, 0);
    REQUIRE(sigemptyset(&mask) == 0 && sigaddset(&mask, SIGSEGV) == 0);
    REQUIRE(sigprocmask(SIG_BLOCK, &mask, NULL) == 0 && raise(SIGSEGV) == 0);
    printf("while blocked %ld\n", ticks);
    (void)sigprocmask(SIG_UNBLOCK, &mask, NULL);
    printf("unblocked %ld\n", ticks);
}

SCENARIO(crash)
{
    *peek = 1;
}
