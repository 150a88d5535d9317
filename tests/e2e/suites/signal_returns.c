/* SPDX-License-Identifier: Apache-2.0 */
/* What the return from a signal's handler puts back. */
#include "tests/e2e/subject/scenario.h"

#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile long handled;
static volatile uintptr_t first_frame, last_frame;
static int own_key = -1;

static void handle(void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
}

/* The next signal waits until this handler returns. */
static void raise_again(int signal, siginfo_t *info, void *context)
{
    (void)info;
    *(handled++ ? &last_frame : &first_frame) = (uintptr_t)context;
    if (handled < 2000)
        kill(getpid(), signal);
}

SCENARIO(signals_back_to_back)
{
    handle(raise_again);
    REQUIRE(kill(getpid(), SIGUSR1) == 0);
    printf("%ld signals, %zu bytes deeper\n", handled, first_frame - last_frame);
}

static void disturb(int signal, siginfo_t *info, void *argument)
{
    (void)signal, (void)info;
    ucontext_t *context = argument;
    context->uc_mcontext.gregs[REG_R12] += 1;
    context->uc_mcontext.fpregs->_xmm[9].element[0] += 1;
    sigaddset(&context->uc_sigmask, SIGUSR2);
    fesetround(FE_DOWNWARD);
    if (own_key >= 0)
        pkey_set(own_key, 0);
    __asm__ volatile("pxor %%xmm8, %%xmm8; xor %%r8d, %%r8d" : : : "xmm8", "r8", "cc");
}

SCENARIO(state_after_a_handler)
{
    long kept, changed, kept_vector, changed_vector, red_zone, number = SYS_kill;
    unsigned char carry;
    sigset_t mask;
    own_key = pkey_alloc(0, PKEY_DISABLE_WRITE);
    handle(disturb);
    REQUIRE(fesetround(FE_UPWARD) == 0);
    __asm__ volatile("mov $7, %%r8d; mov %%r8, %%r12; movq %%r8, %%xmm8; movq %%r8, %%xmm9\n"
                     "mov %%r8, -128(%%rsp); stc; syscall; setc %0; mov -128(%%rsp), %1\n"
                     "mov %%r8, %2; mov %%r12, %3; movq %%xmm8, %4; movq %%xmm9, %5"
                     : "=m"(carry), "=&r"(red_zone), "=m"(kept), "=m"(changed), "=m"(kept_vector),
                       "=m"(changed_vector), "+a"(number)
                     : "D"(getpid()), "S"(SIGUSR1)
                     : "rcx", "r8", "r11", "r12", "xmm8", "xmm9", "cc", "memory");
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
    printf("kept %ld %ld %ld %d %d %d, changed %ld %ld, blocked %d %d\n", kept, kept_vector,
           red_zone, carry, fegetround() == FE_UPWARD,
           own_key < 0 || pkey_get(own_key) == PKEY_DISABLE_WRITE, changed, changed_vector,
           sigismember(&mask, SIGUSR1), sigismember(&mask, SIGUSR2));
}

/* Natively a handler's return needs only rt_sigreturn. */
SCENARIO(handler_under_a_filter)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof(code) / sizeof(*code), code};
    handle(raise_again);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    REQUIRE(kill(getpid(), SIGUSR1) == 0);
    printf("%ld signals\n", handled);
    fflush(stdout);
    _exit(0);
}
