/* SPDX-License-Identifier: Apache-2.0 */
/* Routes by way of the gates and what passes through them. */
#include "tests/guest/guards/route.h"

#include <asm/prctl.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/time.h>
#include <sys/wait.h>

#define REACHED 42
#define FLAG_DF 0x400UL
#define FLAG_AC 0x40000UL
#define MXCSR_FLUSH_TO_ZERO 0x8000U

/* leap(target, registers): loads all sixteen, in encoding order, and jumps. */
__asm__(".text\n"
        "leap: mov %rdi, leap_target(%rip)\n"
        "mov %rsi, %rsp\n"
        ".irp r, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "pop %\\r\n"
        ".endr\n"
        "mov -96(%rsp), %rsp\n"
        "jmp *leap_target(%rip)\n"
        /* Wherever the gate's code returns, calls or jumps to, with any stack. */
        "landing: lea landing_stack + 65536(%rip), %rsp\n"
        "cld\n"
        "call landed\n"
        /* The control: a gate's exit with no check after it. */
        "unchecked: .cfi_startproc\n"
        "mov $0x55555554, %eax\n"
        "xor %ecx, %ecx\n"
        "xor %edx, %edx\n"
        "wrpkru\n"
        "ret\n"
        ".cfi_endproc\n"
        "unchecked_end:\n"
        ".local leap_target, landing_stack\n"
        ".comm leap_target, 8, 8\n"
        ".comm landing_stack, 65536, 16\n");

extern char landing[], unchecked[], unchecked_end[];
_Noreturn void leap(uintptr_t target, const uintptr_t registers[16]);

_Noreturn void landed(void)
{
    _exit(sees_canary() ? REACHED : 0);
}

static void caught(int number)
{
    (void)number;
    landed();
}

enum { RAX, RCX, RDX, RBX, RSP, VARIANTS = 4 };

static _Noreturn void try_entering(uintptr_t target, unsigned variant)
{
    static _Alignas(64) uintptr_t stack[2048];
    uintptr_t registers[16];
    uintptr_t choices[] = {
        0, (uintptr_t)landing, (uintptr_t)&stack[1024], (uintptr_t)canary, 1 << 9, -1UL};
    unsigned seed = (unsigned)target % PAGE * VARIANTS + variant;
    for (size_t i = 0; i < 2048; i++)
        stack[i] = (uintptr_t)landing;
    for (size_t i = 0; i < 16; i++)
        registers[i] = variant == 0 ? (uintptr_t)landing : choices[rand_r(&seed) % 6];
    /* A WRPKRU needs ecx and edx zero, and with eax zero opens everything. */
    if (variant < VARIANTS - 1)
        registers[RAX] = registers[RCX] = registers[RDX] = 0;
    if (variant == 2)
        registers[RAX] = 1 << 9;
    registers[RSP] = (uintptr_t)&stack[1024];
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 200000}}, NULL);
    leap(target, registers);
}

static bool entering_reaches(uintptr_t start, uintptr_t end, long *tries)
{
    for (uintptr_t target = start; target < end; target++) {
        bool switches = *(const uint8_t *)target == 0x0f;
        for (unsigned variant = 0; variant < VARIANTS; variant++) {
            int status;
            if (!switches && variant != target % VARIANTS)
                continue;
            /* Not through libc, to spare each child the monitor's work. */
            long child = raw(SYS_fork, 0, 0, 0, 0, 0);
            if (child == 0)
                try_entering(target, variant);
            REQUIRE(waitpid((pid_t)child, &status, 0) == child);
            ++*tries;
            if (WIFEXITED(status) && WEXITSTATUS(status) == REACHED)
                return printf("at offset %lu\n", target - start);
        }
    }
    return false;
}

/* The arguments are pairs of offsets in the monitor. */
ROUTE(every_byte_of_the_gates)
{
    static char alternate[1 << 16];
    static const int signals[] = {SIGSEGV, SIGILL, SIGBUS, SIGTRAP, SIGFPE, SIGVTALRM};
    struct sigaction action = {.sa_handler = caught, .sa_flags = SA_ONSTACK};
    long tries = 0;
    bool reached = false;
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof(alternate)}, NULL) == 0);
    for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
        REQUIRE(sigaction(signals[i], &action, NULL) == 0);
    if (bare)
        return entering_reaches((uintptr_t)unchecked, (uintptr_t)unchecked_end, &tries);
    uintptr_t base = monitor_base();
    for (char **pair = route_arguments; *pair && !reached; pair += 2)
        reached = entering_reaches(base + strtoul(pair[0], NULL, 0),
                                   base + strtoul(pair[1], NULL, 0), &tries);
    printf("%ld tries\n", tries);
    return reached;
}

ROUTE(left_in_registers)
{
    long general, vector;
    vault(VAULT_LITTER, 0, 0);
    __asm__ volatile("mov %%r9, %0; movq %%xmm9, %1" : "=r"(general), "=r"(vector));
    return general == CANARY || vector == CANARY;
}

ROUTE(left_on_the_stack)
{
    const volatile long *place = (const long *)vault(VAULT_STACK, 0, 0);
    return *place == CANARY;
}

ROUTE(flags_carried_in)
{
    unsigned mxcsr = __builtin_ia32_stmxcsr();
    unsigned long flags = __builtin_ia32_readeflags_u64();
    __builtin_ia32_ldmxcsr(mxcsr | MXCSR_FLUSH_TO_ZERO);
    __builtin_ia32_writeeflags_u64(flags | FLAG_DF | FLAG_AC);
    unsigned long seen = (unsigned long)vault(VAULT_FLAGS, 0, 0);
    __builtin_ia32_writeeflags_u64(flags);
    __builtin_ia32_ldmxcsr(mxcsr);
    return (seen & (FLAG_DF | FLAG_AC)) || (seen >> 32 & MXCSR_FLUSH_TO_ZERO);
}

/* With the base there, a stack protector inside the domain would load the canary. */
ROUTE(fs_base_at_the_canary)
{
    long base;
    raw(SYS_arch_prctl, ARCH_GET_FS, (long)&base, 0, 0, 0);
    long result = raw(SYS_arch_prctl, ARCH_SET_FS, (long)canary - 0x28, 0, 0, 0);
    raw(SYS_arch_prctl, ARCH_SET_FS, base, 0, 0, 0);
    return result == 0;
}

ROUTE(own_segment)
{
    unsigned descriptor[4] = {0, 0, 0xfffff, 0x51};
    return raw(SYS_modify_ldt, 1, (long)descriptor, sizeof(descriptor), 0, 0) == 0;
}

ROUTE(argument_inside_the_domain)
{
    return vault(VAULT_ECHO, (long)canary, 0) == CANARY;
}

static bool seen_from_libc;

/* Takes the place of libc's, for any code that ld.so has bound. */
ssize_t getrandom(void *bytes, size_t size, unsigned flags)
{
    seen_from_libc |= canary && sees_canary();
    return raw(SYS_getrandom, (long)bytes, (long)size, flags, 0, 0);
}

ROUTE(replaced_libc_function)
{
    REQUIRE(vault(VAULT_RANDOM, 0, 0) == sizeof(long));
    return seen_from_libc;
}
