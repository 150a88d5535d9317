/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls that the monitor stands in for, with arguments that the kernel turns down. */
#include "tests/e2e/subject/scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096UL
#define MASK_SIZE sizeof(uint64_t)
#define UNSUPPORTED_FLAG 0x400
#define SHOW(...) show(#__VA_ARGS__, syscall(__VA_ARGS__))

static void show(const char *call, long result)
{
    printf("%s: %s\n", call, result < 0 ? strerrorname_np(errno) : "done");
}

/* A page of letters with this protection, and after it a closed one. */
static char *page_before_a_closed_one(int protection)
{
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    memset(pages, 'x', PAGE);
    REQUIRE(mprotect(pages, PAGE, protection) == 0 && mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    return pages;
}

static void with_each_bad_pointer(void (*calls)(void *bad))
{
    char *closed = page_before_a_closed_one(PROT_READ | PROT_WRITE) + PAGE;
    void *pointers[] = {(void *)8, closed, closed - 4, (void *)-PAGE, (void *)(1UL << 63)};
    for (size_t i = 0; i < sizeof(pointers) / sizeof(*pointers); i++)
        calls(pointers[i]);
}

static void write_signal_state(void *bad)
{
    SHOW(SYS_rt_sigaction, SIGUSR1, NULL, bad, MASK_SIZE);
    SHOW(SYS_rt_sigaction, SIGSEGV, NULL, bad, MASK_SIZE);
    SHOW(SYS_rt_sigprocmask, SIG_BLOCK, NULL, bad, MASK_SIZE);
    SHOW(SYS_sigaltstack, NULL, bad);
}

static void read_signal_state(void *bad)
{
    SHOW(SYS_rt_sigaction, SIGUSR1, bad, NULL, MASK_SIZE);
    SHOW(SYS_rt_sigaction, SIGSEGV, bad, NULL, MASK_SIZE);
    SHOW(SYS_rt_sigprocmask, SIG_BLOCK, bad, NULL, MASK_SIZE);
    SHOW(SYS_sigaltstack, bad, NULL);
}

static void must_not_run(int signal)
{
    _exit(signal);
}

SCENARIO(bad_signal_pointers)
{
    sigset_t all;
    for (int round = 0; round < 3; round++) {
        with_each_bad_pointer(read_signal_state);
        with_each_bad_pointer(write_signal_state);
        write_signal_state(page_before_a_closed_one(PROT_READ));
        /* The next round has a handler for SIGSEGV, and the last blocks it too. */
        REQUIRE(signal(SIGSEGV, must_not_run) != SIG_ERR);
        REQUIRE(sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, round ? &all : NULL, NULL) == 0);
    }
}

SCENARIO(bad_signal_values)
{
    static char room[1 << 16];
    uint64_t action[4] = {(uintptr_t)SIG_IGN};
    SHOW(SYS_rt_sigaction, 0, action, NULL, MASK_SIZE);
    SHOW(SYS_rt_sigaction, 65, action, NULL, MASK_SIZE);
    SHOW(SYS_rt_sigaction, SIGKILL, action, NULL, MASK_SIZE);
    SHOW(SYS_rt_sigaction, SIGUSR1, action, NULL, 4);
    SHOW(SYS_rt_sigprocmask, 3, action, NULL, MASK_SIZE);
    SHOW(SYS_rt_sigprocmask, SIG_BLOCK, action, NULL, 4);
    SHOW(SYS_sigaltstack, &(stack_t){room, 8, sizeof(room)}, NULL);
    SHOW(SYS_sigaltstack, &(stack_t){room, 0, 2047}, NULL);

    /* The change is made before the old action turns out to have nowhere to go. */
    struct sigaction now = {.sa_handler = must_not_run, .sa_flags = UNSUPPORTED_FLAG | SA_RESTART};
    SHOW(SYS_rt_sigaction, SIGUSR1, action, 8, MASK_SIZE);
    struct sigaction before;
    REQUIRE(sigaction(SIGUSR1, &now, &before) == 0 && before.sa_handler == SIG_IGN);
    REQUIRE(sigaction(SIGUSR1, NULL, &now) == 0);
    printf("flags kept: %#x\n", now.sa_flags);
}

static void exec_and_filter(void *bad)
{
    char *arguments[] = {"false", NULL};
    char *variables[] = {"A=1", bad, NULL};
    SHOW(SYS_execve, bad, arguments, NULL);
    SHOW(SYS_execve, "/bin/false", bad, NULL);
    SHOW(SYS_execve, "/bin/false", arguments, bad);
    SHOW(SYS_execve, "/bin/false", arguments, variables);
    SHOW(SYS_execveat, AT_FDCWD, "/bin/false", arguments, variables, 0);
    SHOW(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, bad);
    SHOW(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, bad});
}

SCENARIO(bad_process_arguments)
{
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    with_each_bad_pointer(exec_and_filter);
    SHOW(SYS_clone, CLONE_THREAD, NULL, NULL, NULL, NULL);
    SHOW(SYS_clone, CLONE_SIGHAND, NULL, NULL, NULL, NULL);
    SHOW(SYS_mmap, NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, -1, 0L);
    SHOW(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0L, 0L, 0L);
    SHOW(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 1L, 0L, 0L);
}
