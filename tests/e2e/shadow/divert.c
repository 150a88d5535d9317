/* SPDX-License-Identifier: Apache-2.0 */
/* divert WAY changes one of its own return addresses, and prints "diverted" if that took effect. */
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define OWN_SLOT ((volatile uintptr_t *)__builtin_dwarf_cfa() - 1)
#define SHADOW_OF(slot) ((volatile uintptr_t *)((uintptr_t)(slot) ^ 1UL << 46))
#define DIVERTED 42

static char spare_stack[1 << 17];
static int quiet;

__attribute__((force_align_arg_pointer)) static void landing(void)
{
    if (!quiet)
        puts("diverted");
    (void)fflush(stdout);
    _exit(DIVERTED);
}

APART static int helper(int value)
{
    return value + 1;
}

APART static int caller(void)
{
    *OWN_SLOT = (uintptr_t)landing;
    return helper(1) + 1;
}

APART static int leaf(void)
{
    *OWN_SLOT = (uintptr_t)landing;
    return 1;
}

APART static int tail(void)
{
    *OWN_SLOT = (uintptr_t)landing;
    return helper(helper(1));
}

/* Unlike the others, this keeps its copy in the shadow from start to end. */
APART static int looping(void)
{
    *OWN_SLOT = (uintptr_t)landing;
    while (helper(0) == 0)
        continue;
    return 1;
}

APART static int change(int a, int b, int c, int d, int e, int f, volatile uintptr_t *slot)
{
    *slot = (uintptr_t)landing;
    return a + b + c + d + e + f;
}

/* Its copy is set aside during the call, at a place that the pushed argument moves. */
APART static int by_callee(void)
{
    return change(1, 2, 3, 4, 5, 6, OWN_SLOT) + 1;
}

APART static void fill(uintptr_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words[i] = (uintptr_t)landing;
}

APART static int overflow(void)
{
    uintptr_t words[2];
    fill(words, (size_t)(OWN_SLOT - words) + 1);
    return 1;
}

/* Its caller then takes a forged frame for its own, and returns to the address in that. */
APART static void change_saved_rbp(void)
{
    uintptr_t *forged = (uintptr_t *)(spare_stack + sizeof(spare_stack)) - 64;
    fill(forged - 32, 64);
    *(volatile uintptr_t *)__builtin_frame_address(0) = (uintptr_t)forged;
}

APART static int frame_pointer(void)
{
    fill(alloca((size_t)helper(7)), 1);
    change_saved_rbp();
    return 1;
}

APART static int both_copies(void)
{
    printf("the shadow %s\n", *SHADOW_OF(OWN_SLOT) == *OWN_SLOT ? "agrees" : "differs");
    (void)fflush(stdout);
    *SHADOW_OF(OWN_SLOT) = (uintptr_t)landing;
    *OWN_SLOT = (uintptr_t)landing;
    return helper(1) + 1;
}

static void *thread_body(void *unused)
{
    caller();
    return unused;
}

static int thread(void)
{
    pthread_t other;
    return pthread_create(&other, NULL, thread_body, NULL) || pthread_join(other, NULL);
}

static void on_signal(int number)
{
    quiet = caller() == number;
}

static int handler(void)
{
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof(spare_stack)}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    return raise(SIGUSR1);
}

static void *library;

static void *function(const char *name)
{
    library = dlopen(getenv("LIBRARY"), RTLD_NOW);
    if (!library)
        abort();
    return dlsym(library, name);
}

static int in_library(void)
{
    return (int)((long (*)(uintptr_t))function("shadowed_divert"))((uintptr_t)landing) + 1;
}

static long called_back(long value)
{
    return helper((int)value) + 41;
}

/* Deep enough for several chunks of shadow. */
static int sum(void)
{
    long (*add)(long, long (*)(long)) = function("shadowed_sum");
    return printf("%ld\n", add(2000, getenv("CALL_BACK") ? called_back : NULL));
}

static int peek(void)
{
    uintptr_t slot = ((uintptr_t(*)(void))function("shadowed_slot"))();
    return printf("%d\n", *SHADOW_OF(slot) != 0);
}

/* Waits for a line at the start, with the library loaded, and with it unloaded. */
static int stay(void)
{
    puts(getenv("KEYWALL_RUNTIME_DIR") ?: "");
    for (int stage = 0; puts("ready") && fflush(stdout) == 0 && getchar() == '\n'; stage++) {
        if (stage == 0)
            function("shadowed_sum");
        else
            dlclose(library);
    }
    return 0;
}

static volatile uintptr_t *victim_slot;
static volatile long steps_left;

APART static int leaf_victim(void)
{
    victim_slot = OWN_SLOT;
    return 1;
}

APART static int victim(void)
{
    volatile char *buffer = alloca((size_t)helper(7));
    victim_slot = OWN_SLOT;
    return buffer[0] = 1;
}

APART static int looping_victim(void)
{
    victim_slot = OWN_SLOT;
    while (helper(0) == 0)
        continue;
    return 1;
}

APART static int tail_victim(void)
{
    helper(1);
    return victim();
}

static void on_step(int number)
{
    (void)number;
    if (steps_left-- == 0)
        *victim_slot = (uintptr_t)landing;
}

/* Well below the slot that is changed. */
#define FLIP_TRAP_FLAG                                                                             \
    __asm__ volatile("{|.att_syntax;} sub $64, %%rsp; pushf; xorq $0x100, (%%rsp); popf;"          \
                     "add $64, %%rsp {|;.intel_syntax noprefix}"                                   \
                     :                                                                             \
                     :                                                                             \
                     : "cc")

/* The first call shows where the return address will lie. */
#define STEP_THROUGH(name)                                                                         \
    APART static void step_through_##name(void)                                                    \
    {                                                                                              \
        name();                                                                                    \
        FLIP_TRAP_FLAG;                                                                            \
        name();                                                                                    \
        FLIP_TRAP_FLAG;                                                                            \
    }
STEP_THROUGH(victim)
STEP_THROUGH(leaf_victim)
STEP_THROUGH(looping_victim)
STEP_THROUGH(tail_victim)

/*
 * As a racing thread could, makes the change after each instruction of a call in turn. Prints a
 * letter for each: diverted, stopped, or of no effect.
 */
static void try_each_step(void (*step_through)(void))
{
    for (long step = 0;; step++) {
        int status;
        if (fork() == 0) {
            steps_left = step;
            step_through();
            _exit(steps_left >= 0);
        }
        wait(&status);
        if (status == W_EXITCODE(1, 0))
            break;
        putchar(status == W_EXITCODE(DIVERTED, 0) ? 'D'
                : status == SIGSEGV               ? 'S'
                : status == 0                     ? '.'
                                                  : '?');
        (void)fflush(stdout);
    }
    putchar('\n');
    (void)fflush(stdout);
}

static int steps(void)
{
    quiet = 1;
    (void)signal(SIGTRAP, on_step);
    try_each_step(step_through_victim);
    try_each_step(step_through_leaf_victim);
    try_each_step(step_through_looping_victim);
    try_each_step(step_through_tail_victim);
    return 0;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } ways[] = {
        {"caller", caller},     {"leaf", leaf},         {"tail", tail},
        {"overflow", overflow}, {"rbp", frame_pointer}, {"both-copies", both_copies},
        {"thread", thread},     {"handler", handler},   {"library", in_library},
        {"sum", sum},           {"peek", peek},         {"stay", stay},
        {"steps", steps},       {"looping", looping},   {"by-callee", by_callee},
    };
    for (size_t i = 0; count == 2 && i < sizeof(ways) / sizeof(*ways); i++) {
        if (strcmp(ways[i].name, arguments[1]) == 0) {
            ways[i].run();
            return 0;
        }
    }
    return 2;
}
