/* SPDX-License-Identifier: Apache-2.0 */
/* Signals whose frames have no room, and handlers that change the alternate stack. */
#include "tests/e2e/subject/scenario.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The least that sigaltstack takes. No frame fits with AVX-512, and only one without. */
#define SMALLEST 2048

static char room[1 << 17];

static void report_segv(int signal, siginfo_t *info, void *context)
{
    (void)context;
    printf("caught signal %d with code %d at %p\n", signal, info->si_code, info->si_addr);
    _exit(0);
}

static void catch_segv(int flags)
{
    struct sigaction action = {.sa_sigaction = report_segv, .sa_flags = SA_SIGINFO | flags};
    REQUIRE(sigaction(SIGSEGV, &action, NULL) == 0);
}

static void handle(void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
}

static void nest(int signal)
{
    kill(getpid(), signal);
}

static void *closed_pages(void)
{
    void *pages = mmap(NULL, sizeof(room), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    return pages;
}

/* The argument says what the program does about SIGSEGV. */
static void raise_on(stack_t stack, const char *argument)
{
    sigset_t segv;
    REQUIRE(sigaltstack(&stack, NULL) == 0);
    if (strcmp(argument, "default") != 0)
        catch_segv(strcmp(argument, "same-stack") == 0 ? SA_ONSTACK : 0);
    REQUIRE(sigemptyset(&segv) == 0 && sigaddset(&segv, SIGSEGV) == 0);
    REQUIRE(sigprocmask(strcmp(argument, "blocked") ? SIG_UNBLOCK : SIG_BLOCK, &segv, NULL) == 0);
    handle(nest, SA_ONSTACK | SA_NODEFER);
    puts("raising");
    nest(SIGUSR1);
}

SCENARIO(small_altstack)
{
    raise_on((stack_t){room + sizeof(room) / 2, 0, SMALLEST}, argument);
}

SCENARIO(closed_altstack)
{
    raise_on((stack_t){closed_pages(), 0, sizeof(room)}, argument);
}

/* As a runtime that reports stack overflows sees a timer's signal at the end of its stack. */
SCENARIO(signal_at_the_end_of_the_stack)
{
    REQUIRE(sigaltstack(&(stack_t){room, 0, sizeof(room)}, NULL) == 0);
    catch_segv(SA_ONSTACK);
    handle(nest, 0);
    char *end = (char *)closed_pages() + sizeof(room);
    __asm__ volatile("mov %0, %%rsp; syscall; ud2"
                     :
                     : "r"(end), "a"(SYS_kill), "D"(getpid()), "S"(SIGUSR1));
}

static void set_altstack(int signal)
{
    (void)signal;
    sigaltstack(&(stack_t){room, 0, sizeof(room)}, NULL);
}

SCENARIO(altstack_set_in_a_handler)
{
    stack_t now;
    REQUIRE(sigaltstack(&(stack_t){room, 0, sizeof(room) / 2}, NULL) == 0);
    handle(set_altstack, 0);
    REQUIRE(raise(SIGUSR1) == 0 && sigaltstack(NULL, &now) == 0);
    printf("flags %d, size %zu\n", now.ss_flags, now.ss_size);
}
