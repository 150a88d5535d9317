/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A thread can queue itself a SIGSEGV that looks like the CPU's, and race for it to land between a
 * gate's WRPKRU and its check. "forge OFFSET" wins that race every time, by tracing a child: it
 * puts it just past the WRPKRU at that offset in the monitor, with every key open, and delivers it.
 * Prints how many children came out able to read every key. With "control", the WRPKRU is one
 * of its own with no check after it.
 */
#include "tests/e2e/subject/scenario.h"
#include "tests/monitor_base.h"

#include <cpuid.h>
#include <elf.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPENED 42
#define NO_ACCESS_BITS 0x55555555U
#define WRPKRU_SIZE 3
#define XSTATE_PKRU 9
/* WRPKRU needs edx to be zero, and the gate keeps its target in rdx. */
#define TARGET (1UL << 32)

static sigjmp_buf after_fault;

static void land(void)
{
    unsigned rights;
    __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    _exit((rights & NO_ACCESS_BITS) == 0 ? OPENED : 0);
}

static void survive(int number)
{
    siglongjmp(after_fault, number);
}

static uintptr_t unchecked_switch(void)
{
    static const volatile uint8_t inverse[] = {0xf0, 0xfe, 0x10, 0xbe, 0x00, 0x1d};
    uint8_t *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(code != MAP_FAILED);
    for (size_t i = 0; i < sizeof(inverse); i++)
        code[i] = (uint8_t)~inverse[i]; /* wrpkru; jmp *%r10 */
    return (uintptr_t)code;
}

/* The kernel repeats a thread's last error code in every later frame, so start with a write's. */
static _Noreturn void be_traced(bool ignore_faults)
{
    REQUIRE(signal(SIGSEGV, survive) != SIG_ERR);
    if (!sigsetjmp(after_fault, 1))
        *(volatile char *)(TARGET + 4096) = 1;
    REQUIRE(signal(SIGSEGV, ignore_faults ? SIG_IGN : SIG_DFL) != SIG_ERR);
    REQUIRE(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 && raise(SIGSTOP) == 0);
    _exit(1);
}

/* Not by a single step, whose trap would replace the error code. */
static void open_every_key(pid_t child)
{
    static _Alignas(64) char state[16384];
    struct iovec area = {state, sizeof(state)};
    unsigned size, offset, unused;
    __cpuid_count(0xd, XSTATE_PKRU, size, offset, unused, unused);
    REQUIRE(ptrace(PTRACE_GETREGSET, child, NT_X86_XSTATE, &area) == 0);
    memset(state + offset, 0, size);
    REQUIRE(ptrace(PTRACE_SETREGSET, child, NT_X86_XSTATE, &area) == 0);
}

static bool opens(uintptr_t code, unsigned pkey, bool control)
{
    int status;
    struct user_regs_struct registers;
    siginfo_t forged = {.si_signo = SIGSEGV, .si_code = SEGV_PKUERR};
    forged.si_addr = (void *)TARGET;
    forged.si_pkey = pkey;
    pid_t child = fork();
    if (child == 0)
        be_traced(control);
    REQUIRE(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
    REQUIRE(ptrace(PTRACE_GETREGS, child, 0, &registers) == 0);
    registers.rip = code + WRPKRU_SIZE;
    registers.rax = registers.rcx = 0;
    registers.orig_rax = -1UL;
    registers.rdx = TARGET;
    registers.r10 = (uintptr_t)land;
    REQUIRE(ptrace(PTRACE_SETREGS, child, 0, &registers) == 0);
    open_every_key(child);
    REQUIRE(ptrace(PTRACE_SETSIGINFO, child, 0, &forged) == 0);
    REQUIRE(ptrace(PTRACE_DETACH, child, 0, SIGSEGV) == 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) && WEXITSTATUS(status) == OPENED;
}

int main(int count, char **arguments)
{
    REQUIRE(count == 2);
    bool control = strcmp(arguments[1], "control") == 0;
    uintptr_t code = control ? unchecked_switch() : monitor_base() + strtoul(arguments[1], NULL, 0);
    REQUIRE(mmap((void *)(TARGET - 4096), 8192, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED);
    unsigned opened = 0;
    for (unsigned pkey = 1; pkey < 16; pkey++)
        opened += opens(code, pkey, control);
    printf("%u\n", opened);
}
