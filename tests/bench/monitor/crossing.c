/* SPDX-License-Identifier: Apache-2.0 */
/* Prints what one call of an empty library function costs, as "name value" lines. */
#include "tests/bench/instructions.h"
#include "tests/e2e/subject/scenario.h"
#include "tests/e2e/subject/subject.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_CALLS 64

static struct user_regs_struct mprotects[MAX_CALLS];
static int mprotect_count;

static __attribute__((noinline)) void cross(void)
{
    subject_nothing();
    __asm__ volatile("");
}

static void step(pid_t child, struct user_regs_struct *registers)
{
    REQUIRE(ptrace(PTRACE_SINGLESTEP, child, 0, 0) == 0 && waitpid(child, NULL, 0) == child);
    REQUIRE(ptrace(PTRACE_GETREGS, child, 0, registers) == 0);
}

/* Single-steps a fork, whose code and addresses are the same as ours. */
static void trace(void)
{
    struct user_regs_struct registers = {0};
    long instructions = 0;
    long switches = 0;
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 && kill(getpid(), SIGSTOP) == 0);
        cross();
        _exit(0);
    }
    REQUIRE(waitpid(child, NULL, 0) == child);
    while (registers.rip != (uintptr_t)cross)
        step(child, &registers);
    uintptr_t end = (uintptr_t)ptrace(PTRACE_PEEKDATA, child, registers.rsp, 0);
    for (; registers.rip != end; step(child, &registers), instructions++) {
        const void *code = (const void *)registers.rip;
        switches += memcmp(code, "\x0f\x01\xef", 3) == 0;
        if (memcmp(code, "\x0f\x05", 2) == 0 && registers.rax == SYS_mprotect) {
            REQUIRE(mprotect_count < MAX_CALLS);
            mprotects[mprotect_count++] = registers;
        }
    }
    REQUIRE(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
    printf("instructions %ld\nwrpkru %ld\nmprotects %d\n", instructions, switches, mprotect_count);
}

static void replay(void)
{
    for (const struct user_regs_struct *call = mprotects; call < mprotects + mprotect_count;
         call++) {
        long result = SYS_mprotect;
        __asm__ volatile("syscall"
                         : "+a"(result)
                         : "D"(call->rdi), "S"(call->rsi), "d"(call->rdx)
                         : "rcx", "r11", "memory");
    }
}

static unsigned rights;

static __attribute__((noinline)) void cross_between_switches(void)
{
    __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
    subject_nothing();
    __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
}

/* With an argument, "bare" is the call between two WRPKRU. The monitor would rewrite those. */
int main(int count, char **arguments)
{
    (void)arguments;
    if (count > 1)
        __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    double crossing = 1e18;
    double bare = 1e18;
    cross();
    trace();
    /* In turns, so that both see the same machine. */
    for (int round = 0; round < 20; round++) {
        double cost = cost_per_call(cross, 200);
        crossing = cost < crossing ? cost : crossing;
        cost = cost_per_call(count > 1 ? cross_between_switches : replay, 200);
        bare = cost < bare ? cost : bare;
    }
    printf("cycles %.1f\nbare %.1f\n", crossing, bare);
    return 0;
}
