// SPDX-License-Identifier: Apache-2.0
// Every unusual way of calling and returning that a correct program has. Each prints one line.
#include <execinfo.h>
#include <pthread.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

// NOLINTBEGIN: these are the things that the linter warns of.
#define APART __attribute__((noipa))

namespace {

volatile int cleanups;
volatile int ticks;
volatile bool spinning;

struct Cleanup {
    ~Cleanup() { cleanups = cleanups + 1; }
};

APART long descend(long depth, void (*bottom)())
{
    const Cleanup cleanup;
    volatile long frame[8] = {depth};
    if (depth == 0 && bottom != nullptr)
        bottom();
    return depth == 0 ? 0 : descend(depth - 1, bottom) + frame[0];
}

APART long jump_from(long depth, void (*bottom)())
{
    volatile long frame = depth;
    if (depth == 0)
        bottom();
    return depth == 0 ? 0 : jump_from(depth - 1, bottom) + frame;
}

void report(const char *name, long value)
{
    printf("%s %ld\n", name, value);
    fflush(stdout);
    cleanups = 0;
}

int compare(const void *a, const void *b)
{
    return *static_cast<const int *>(a) - *static_cast<const int *>(b) + descend(0, nullptr);
}

APART long add(int count, ...)
{
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count-- > 0)
        sum += va_arg(list, double);
    va_end(list);
    return static_cast<long>(sum);
}

APART long weigh(long a, long b, long c, long d, long e, long f, long g)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + descend(1, nullptr);
}

void arguments()
{
    int numbers[] = {5, 3, 9, 1, 7};
    qsort(numbers, 5, sizeof(int), compare);
    report("callback", numbers[0] * 10 + numbers[4]);
    report("arguments", add(3, 1.5, 2.5, 6.0) * 1000 + weigh(1, 2, 3, 4, 5, 6, 7));
    report("recursion", descend(20000, nullptr));
}

void unwinding()
{
    try {
        descend(9, [] { throw 7; });
    } catch (int value) {
        report("exception", value * 100 + cleanups);
    }
    static int frames;
    const auto trace = [] {
        void *addresses[64];
        frames = backtrace(addresses, 64);
    };
    descend(0, trace);
    const int shallow = frames;
    descend(10, trace);
    report("backtrace", frames - shallow);
}

void jumps()
{
    static sigjmp_buf place;
    if (sigsetjmp(place, 1) == 0)
        jump_from(20, [] { siglongjmp(place, 1); });
    report("longjmp", descend(30, nullptr));

    struct sigaction action = {};
    action.sa_flags = SA_ONSTACK;
    action.sa_handler = [](int) { jump_from(5, [] { siglongjmp(place, 1); }); };
    const stack_t alternate = {malloc(1 << 17), 0, 1 << 17};
    sigaltstack(&alternate, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    if (sigsetjmp(place, 1) == 0)
        jump_from(5, [] { raise(SIGUSR1); });
    report("alternate-stack", descend(30, nullptr));
}

void coroutine()
{
    static ucontext_t outer, inner;
    static char stack[1 << 16];
    static long result;
    getcontext(&inner);
    inner.uc_stack = {stack, 0, sizeof stack};
    inner.uc_link = &outer;
    makecontext(
        &inner, [] { result = descend(10, [] { swapcontext(&inner, &outer); }); }, 0);
    descend(3, [] { swapcontext(&outer, &inner); });
    descend(6, [] { swapcontext(&outer, &inner); });
    report("coroutine", result);
}

// Two call sites take turns, so that every call writes its shadow.
APART long churn()
{
    return weigh(1, 1, 1, 1, 1, 1, 1) + weigh(0, 0, 0, 0, 0, 0, 1);
}

void signals()
{
    signal(SIGALRM, [](int) { ticks = ticks + static_cast<int>(descend(1, nullptr)); });
    itimerval timer = {{0, 2000}, {0, 2000}};
    setitimer(ITIMER_REAL, &timer, nullptr);
    long wrong = 0;
    while (ticks < 100)
        wrong += churn() != 37;
    timer = {};
    setitimer(ITIMER_REAL, &timer, nullptr);
    report("signals", wrong);
}

void threads()
{
    pthread_t all[32];
    long sum = 0;
    for (pthread_t &one : all) {
        const auto body = [](void *) { return reinterpret_cast<void *>(descend(1000, nullptr)); };
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 200 << 10);
        if (pthread_create(&one, &attributes, body, nullptr) != 0)
            abort();
    }
    for (const pthread_t one : all) {
        void *result = nullptr;
        pthread_join(one, &result);
        sum += reinterpret_cast<long>(result);
    }
    report("threads", sum);
}

void cancellation()
{
    pthread_t other;
    void *result = nullptr;
    const auto wait = [](void *) {
        descend(4, [] {
            spinning = true;
            pause();
        });
        return static_cast<void *>(nullptr);
    };
    pthread_create(&other, nullptr, wait, nullptr);
    while (!spinning)
        usleep(1000);
    pthread_cancel(other);
    pthread_join(other, &result);
    report("cancel", result == PTHREAD_CANCELED ? cleanups : -1);
}

void children()
{
    int status = 0;
    static pid_t child;
    descend(5, [] { child = fork(); });
    if (child == 0)
        _exit(static_cast<int>(descend(3000, nullptr) % 251));
    waitpid(child, &status, 0);
    report("fork", status >> 8);
    report("system", system("exit 3") >> 8);
}

} // namespace

int main()
{
    for (const auto part :
         {arguments, unwinding, jumps, coroutine, signals, threads, cancellation, children})
        part();
}
// NOLINTEND
