/* SPDX-License-Identifier: Apache-2.0 */
/*
 * "trace-rights LIBRARY PKEY" steps through a child that loads, uses and unloads libsubject.so,
 * which is protected under PKEY. For each instruction of the monitor's file that ran with the
 * monitor's rights, it prints the offset, and a star if that key was open too.
 */
#include "tests/e2e/subject/scenario.h"
#include "tests/e2e/subject/subject.h"
#include "tests/monitor_base.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define XSTATE_PKRU 9
#define NO_ACCESS_BITS 0x55555555U
#define MOST_CODE (1UL << 20)
#define FIND(name) ((__typeof__(&name))dlsym(library, #name))

enum { SEEN = 1, WITH_DOMAIN = 2 };

static void ignore(int number)
{
    (void)number;
}

static long interrupt(long number)
{
    return raise((int)number);
}

static _Noreturn void work(const char *path)
{
    REQUIRE(signal(SIGUSR1, ignore) != SIG_ERR);
    REQUIRE(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 && raise(SIGSTOP) == 0);
    void *library = dlopen(path, RTLD_NOW);
    REQUIRE(library);
    FIND(subject_weigh_bulk)((struct subject_bulk){0});
    FIND(subject_call_back)(interrupt, SIGUSR1);
    _exit(dlclose(library));
}

static uint32_t rights_of(pid_t child, size_t offset)
{
    static _Alignas(64) char state[16384];
    struct iovec area = {state, offset + sizeof(uint64_t)};
    REQUIRE(ptrace(PTRACE_GETREGSET, child, NT_X86_XSTATE, &area) == 0);
    return *(const uint32_t *)(state + offset);
}

int main(int count, char **arguments)
{
    static uint8_t marks[MOST_CODE];
    REQUIRE(count == 3);
    uint32_t domain = 1U << 2 * strtoul(arguments[2], NULL, 10);
    uintptr_t base = monitor_base();
    unsigned outside, offset, unused;
    __asm__ volatile("rdpkru" : "=a"(outside) : "c"(0) : "rdx");
    __cpuid_count(0xd, XSTATE_PKRU, unused, offset, unused, unused);
    pid_t child = fork();
    if (child == 0)
        work(arguments[1]);

    int status;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        struct user_regs_struct registers;
        REQUIRE(ptrace(PTRACE_GETREGS, child, 0, &registers) == 0);
        uint32_t opened =
            registers.rip - base < MOST_CODE ? outside & ~rights_of(child, offset) : 0;
        /* Only the monitor opens a second key that is closed outside. */
        if (opened & NO_ACCESS_BITS & ~domain)
            marks[registers.rip - base] |= SEEN | (opened & domain ? WITH_DOMAIN : 0);
        int signal = WSTOPSIG(status);
        REQUIRE(ptrace(PTRACE_SINGLESTEP, child, 0,
                       signal == SIGTRAP || signal == SIGSTOP ? 0 : signal) == 0);
    }
    REQUIRE(status == 0);
    for (size_t at = 0; at < MOST_CODE; at++) {
        if (marks[at])
            printf("%zx %s\n", at, marks[at] & WITH_DOMAIN ? "*" : "-");
    }
}
