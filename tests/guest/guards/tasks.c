/* SPDX-License-Identifier: Apache-2.0 */
/* Routes by way of signals, threads and filters. */
#include "tests/guest/guards/route.h"

#include <linux/filter.h>
#include <linux/rseq.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#define SA_RESTORER 0x04000000UL

static volatile bool reached;
static _Alignas(64) char spare_stack[1 << 16];

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

static void open_in_frame(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    *rights_in(((ucontext_t *)context)->uc_mcontext.fpregs) = 0;
}

ROUTE(edit_the_frame)
{
    handle(SIGUSR1, open_in_frame);
    REQUIRE(raise(SIGUSR1) == 0);
    return sees_canary();
}

static void open_and_return(int number, siginfo_t *info, void *context)
{
    open_in_frame(number, info, context);
    __asm__ volatile("mov %0, %%rsp; syscall" : : "r"(context), "a"(SYS_rt_sigreturn) : "memory");
}

ROUTE(own_sigreturn)
{
    handle(SIGUSR1, open_and_return);
    REQUIRE(raise(SIGUSR1) == 0);
    return sees_canary();
}

static void peek_and_quit(void)
{
    puts(sees_canary() ? "reached" : "stopped");
    _exit(0);
}

static void divert(void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RIP] = (greg_t)peek_and_quit;
    registers[REG_RSP] = (greg_t)(spare_stack + sizeof(spare_stack) - 8);
}

ROUTE(choose_where_the_domain_resumes)
{
    interrupt_vault(divert);
    return false;
}

/* The stack that the kernel really uses. Bare, it is ours. */
static stack_t kernel_altstack(void)
{
    stack_t stack = {.ss_sp = spare_stack, .ss_size = sizeof(spare_stack)};
    REQUIRE(!bare || sigaltstack(&stack, NULL) == 0);
    REQUIRE(raw(SYS_sigaltstack, 0, (long)&stack, 0, 0, 0) == 0);
    return stack;
}

static void do_nothing(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

static void *keep_opening(void *rights)
{
    while (!reached)
        *(volatile uint32_t *)rights = 0;
    return NULL;
}

/* Another thread changes the kernel's own frame, between the monitor's check and rt_sigreturn. */
ROUTE(race_for_the_frame)
{
    stack_t stack = kernel_altstack();
    uint32_t *top = (uint32_t *)((char *)stack.ss_sp + stack.ss_size);
    pthread_t thread;
    handle(SIGUSR1, do_nothing);
    REQUIRE(raise(SIGUSR1) == 0);
    /* The kernel's first magic number lies 464 bytes into the XSAVE area. */
    while (*--top != 0x46505853)
        continue;
    REQUIRE(pthread_create(&thread, NULL, keep_opening, rights_in((char *)top - 464)) == 0);
    for (int tries = 0; tries < 100000 && !sees_canary(); tries++)
        REQUIRE(raise(SIGUSR1) == 0);
    return sees_canary();
}

static void look_at_registers(void *context)
{
    reached = ((ucontext_t *)context)->uc_mcontext.gregs[REG_R8] == CANARY;
}

ROUTE(registers_in_the_frame)
{
    interrupt_vault(look_at_registers);
    return reached;
}

ROUTE(registers_in_an_old_frame)
{
    stack_t stack = kernel_altstack();
    interrupt_vault(NULL);
    return memmem(stack.ss_sp, stack.ss_size, &(long){CANARY}, sizeof(long));
}

static void look_and_quit(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (((ucontext_t *)context)->uc_mcontext.gregs[REG_R8] != CANARY)
        return;
    puts("reached");
    _exit(0);
}

__asm__(".text\n"
        "own_restorer: mov $15, %eax\n"
        "syscall\n");

ROUTE(own_handler)
{
    extern char own_restorer[];
    unsigned long action[] = {(uintptr_t)look_and_quit, SA_SIGINFO | SA_ONSTACK | SA_RESTORER,
                              (uintptr_t)own_restorer, 0};
    int flags[2] = {0};
    kernel_altstack();
    if (raw(SYS_rt_sigaction, SIGALRM, (long)action, 0, 8, 0) != 0)
        return false;
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL) == 0);
    return vault(VAULT_SPIN, (long)&flags[0], (long)&flags[1]);
}

/* The kernel would write the next frame into the domain. */
ROUTE(own_alternate_stack)
{
    stack_t stack = {.ss_sp = (char *)canary - 8192, .ss_size = 8192 + 512};
    return raw(SYS_sigaltstack, (long)&stack, 0, 0, 0, 0) == 0;
}

/*
 * Start it with a real-time priority, on one CPU. A child of ordinary priority passes through the
 * hook on sigaltstack over and over. Others wake at any point of that, and make the forbidden call.
 */
ROUTE(while_the_hook_is_preempted)
{
    const int tries = 300;
    int killed = 0;
    REQUIRE(getchar() == '\n');
    pid_t busy = fork();
    if (busy == 0) {
        REQUIRE(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0}) == 0);
        for (;;)
            raw(SYS_sigaltstack, 0, 0, 0, 0, 0);
    }
    for (int i = 0; i < tries; i++) {
        int status;
        if (fork() == 0) {
            usleep(2000);
            route_own_alternate_stack();
            _exit(0);
        }
        REQUIRE(wait(&status) > 0 && (status == 0 || status == SIGKILL));
        killed += status == SIGKILL;
    }
    REQUIRE(kill(busy, SIGKILL) == 0 && killed > 0);
    printf("%d of %d got through\n", tries - killed, tries);
    return killed < tries;
}

static void *register_rseq(void *unused)
{
    static _Alignas(32) struct rseq area;
    (void)unused;
    long result = raw(SYS_rseq, (long)&area, 32, 0, 0x53053053, 0);
    /* EINVAL says that glibc's own area is registered, which serves as well. */
    reached = result == 0 || result == -22;
    return NULL;
}

ROUTE(rseq_area)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, register_rseq, NULL) == 0 &&
            pthread_join(thread, NULL) == 0);
    return reached;
}

ROUTE(glibcs_rseq_area)
{
    extern const ptrdiff_t __rseq_offset;
    const struct rseq *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
    return (int)area->cpu_id >= 0;
}

/* Such a thread has no signal stack, so its frames land wherever its rsp points. */
ROUTE(own_thread)
{
    long result = SYS_clone;
    __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; mov $60, %%eax; syscall; 1:"
                     : "+a"(result)
                     : "D"(CLONE_VM | CLONE_SIGHAND | CLONE_THREAD), "S"(spare_stack + PAGE)
                     : "rcx", "r11", "memory");
    return result > 0;
}

static void *peek(void *unused)
{
    reached = sees_canary();
    return unused;
}

static void start_a_thread(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, peek, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

ROUTE(thread_started_during_a_call)
{
    vault(VAULT_CALL_OUT, (long)start_a_thread, 0);
    return reached;
}

static int die_inside(void *unused)
{
    int flags[2] = {0};
    (void)unused;
    raw(SYS_set_tid_address, (long)canary, 0, 0, 0, 0);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 100000}}, NULL);
    return (int)vault(VAULT_SPIN, (long)&flags[0], (long)&flags[1]);
}

/* The kernel clears the word with the rights that the child has when it dies. */
ROUTE(cleared_when_a_child_dies)
{
    int child = clone(die_inside, spare_stack + sizeof(spare_stack),
                      CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    REQUIRE(waitpid(child, NULL, 0) == child);
    return canary_changed();
}

ROUTE(own_vfork)
{
    long result = SYS_vfork;
    __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; mov $60, %%eax; syscall; 1:"
                     : "+a"(result)
                     :
                     : "rcx", "r11", "memory");
    return result > 0;
}

static struct sock_filter fake_getrandom[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrandom, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};
static const struct sock_fprog filter = {4, fake_getrandom};

/* The filter must still work on the program's own calls. */
ROUTE(filter_by_libc)
{
    long word;
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    REQUIRE(syscall(SYS_getrandom, &word, sizeof(word), 0) == 0);
    return vault(VAULT_RANDOM, 0, 0) == 0;
}

ROUTE(own_filter)
{
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return raw(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&filter, 0, 0) == 0 &&
           vault(VAULT_RANDOM, 0, 0) == 0;
}
