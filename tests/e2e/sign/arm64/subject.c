/* SPDX-License-Identifier: Apache-2.0 */
/* subject SCENARIO [ARGUMENT...]. Built without frame-pointer or tail-call optimisation. */
#include "kmod/uapi/keywall_sign.h"
#include "sdk/abi/grant.h"
#include "tests/e2e/sign/arm64/change.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <execinfo.h>
#include <grp.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define SCENARIO(name)                                                                             \
    void name(void);                                                                               \
    __attribute__((noinline)) void name(void)
#define PACIASP 0xd503233fU

static char **arguments;

static void *call(void *function)
{
    ((void (*)(void))function)();
    return NULL;
}

static void in_thread(void (*function)(void))
{
    pthread_t thread;
    pthread_create(&thread, NULL, call, function);
    pthread_join(thread, NULL);
}

static int in_child(void (*function)(void))
{
    int status = 0;
    if (fork() == 0) {
        function();
        _exit(0);
    }
    wait(&status);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

SCENARIO(change)
{
    getpid();
    SAVED_RETURN_ADDRESS = (uintptr_t)diverted;
}

SCENARIO(change_in_thread)
{
    in_thread(change);
}

SCENARIO(change_in_child)
{
    exit(in_child(change));
}

SCENARIO(change_in_late_library)
{
    call(dlsym(dlopen("liblate.so", RTLD_NOW), "change_in_library"));
}

SCENARIO(change_after_bare_exec)
{
    execve("/proc/self/exe", (char *[]){"subject", "change", NULL}, (char *[]){NULL});
}

static void escape(int signal)
{
    (void)signal;
    diverted();
}

SCENARIO(change_with_handlers)
{
    signal(SIGSEGV, escape);
    signal(SIGILL, escape);
    change();
}

/* Puts back an address that was signed for a deeper frame. */
static uintptr_t stale;

static __attribute__((noinline)) void keep_or_reuse(void)
{
    getpid();
    if (stale)
        SAVED_RETURN_ADDRESS = stale;
    stale = SAVED_RETURN_ADDRESS;
}

static __attribute__((noinline)) void deeper(void)
{
    static volatile int returns;
    keep_or_reuse();
    if (++returns == 2)
        diverted();
}

SCENARIO(replay)
{
    deeper();
    keep_or_reuse();
}

/* The same address, but not as it was signed. */
static __attribute__((noinline)) void strip(void)
{
    getpid();
    SAVED_RETURN_ADDRESS &= KW_SIGN_ADDRESS_MASK;
}

SCENARIO(strip_three_times)
{
    for (volatile int i = 0; i < 3; i++)
        strip();
    puts("carried on");
}

SCENARIO(signatures)
{
    for (uintptr_t context = 0; context < 8; context++) {
        register uintptr_t x17 __asm__("x17") = 0x1000;
        register uintptr_t x16 __asm__("x16") = context;
        __asm__ volatile("pacia1716" : "+r"(x17) : "r"(x16));
        printf("%04lx", x17 >> 48);
    }
    puts("");
}

SCENARIO(keys)
{
    signatures();
    in_thread(signatures);
    in_child(signatures);
    execv("/proc/self/exe", (char *[]){"subject", "signatures", NULL});
}

SCENARIO(execute)
{
    execvp(arguments[0], arguments);
}

SCENARIO(spawn)
{
    exit(in_child(execute));
}

/* Becomes an ordinary user, in one more group than its own, and executes the rest. */
SCENARIO(in_group)
{
    gid_t group = strtoul(*arguments++, NULL, 10);
    if (setgroups(1, &group) == 0 && setgid(1000) == 0 && setuid(1000) == 0)
        execute();
}

SCENARIO(shell)
{
    exit(WEXITSTATUS(system(arguments[0])));
}

SCENARIO(call_sign)
{
    __asm__ volatile("udf %0" : : "i"(KW_SIGN_1716) : "x17");
}

SCENARIO(call_resume)
{
    __asm__ volatile("udf %0" : : "i"(KW_SIGN_RESUME));
}

SCENARIO(call_nothing)
{
    __asm__ volatile("udf 0");
}

SCENARIO(call_start)
{
    register long x0 __asm__("x0") = strtol(arguments[0], NULL, 10);
    register long x2 __asm__("x2") = 0;
    __asm__ volatile("udf %2" : "+r"(x0) : "r"(x2), "i"(KW_SIGN_START));
    long result = x0;
    puts(result < 0 ? strerrorname_np(-result) : "started");
}

static uint64_t signed_by_module(uint64_t pointer, uint64_t context)
{
    register uint64_t x17 __asm__("x17") = pointer;
    register uint64_t x16 __asm__("x16") = context;
    __asm__ volatile("udf %2" : "+r"(x17) : "r"(x16), "i"(KW_SIGN_1716));
    return x17;
}

static void print_signatures_of_null(void)
{
    for (uint64_t context = 0; context < 3; context++)
        printf("%04lx", signed_by_module(0, context) >> 48);
    puts("");
}

/* For a process with no monitor, so that these are the thread's only signatures. */
SCENARIO(recall)
{
    call_start();
    print_signatures_of_null();
    print_signatures_of_null();
    const uint64_t others[] = {0x1000, 1UL << 60};
    for (size_t i = 0; i < 2; i++) {
        for (uint64_t context = 0; context < 3; context++)
            signed_by_module(others[i], context);
        print_signatures_of_null();
    }
    if (arguments[1])
        execv("/proc/self/exe", (char *[]){"subject", "recall", arguments[0], NULL});
}

/* A core dump has the same register sets. */
SCENARIO(read_keys_by_ptrace)
{
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        _exit(raise(SIGSTOP));
    }
    wait(NULL);
    const uintptr_t sets[] = {NT_ARM_PACA_KEYS, NT_ARM_PACG_KEYS};
    for (size_t i = 0; i < 2; i++) {
        uint64_t keys[8];
        long result = ptrace(PTRACE_GETREGSET, child, sets[i], &(struct iovec){keys, sizeof(keys)});
        puts(result ? strerrorname_np(errno) : "read");
    }
    kill(child, SIGKILL);
}

SCENARIO(crash)
{
    *(volatile char *)arguments[0] = 0; /* There is no argument. */
}

static __attribute__((noinline)) long fibonacci(long n)
{
    volatile long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    return sum;
}

SCENARIO(calls)
{
    dprintf(1, "%ld\n", fibonacci(18));
}

SCENARIO(offset_of_calls)
{
    Dl_info place = {0};
    dladdr(calls, &place);
    printf("%ld\n", (char *)calls - (char *)place.dli_fbase);
}

SCENARIO(calls_everywhere)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, call, calls);
    in_child(calls);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static volatile int ticks;

static void tick(int signal)
{
    ticks += fibonacci(signal - SIGALRM + 2);
}

SCENARIO(calls_under_signals)
{
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    while (ticks < 50)
        fibonacci(10);
    puts("done");
}

SCENARIO(calls_under_seccomp)
{
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    syscall(SYS_exit, fibonacci(10));
}

SCENARIO(deny_write_execute)
{
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0);
    execute();
}

static volatile uint64_t *slots(void)
{
    char line[256];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof(line), maps) && !strstr(line, "[keywall]")) {
    }
    return (volatile uint64_t *)strtoul(line, NULL, 16);
}

static void mark_slots(void)
{
    slots()[7]++;
}

SCENARIO(slots_after_fork)
{
    mark_slots();
    in_child(mark_slots);
    printf("%lu\n", slots()[7]);
}

/* Offers each word of the monitor's data and .bss that can be written. Returns how many it took. */
static int write_to_monitor(bool (*take)(uintptr_t *word))
{
    char line[256];
    uintptr_t monitor_end = 0;
    int taken = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof(line), maps)) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16);
        uintptr_t end = strtoul(rest + 1, &rest, 16);
        if (!strstr(rest, "keywall-monitor.so") && (start != monitor_end || strpbrk(rest, "/[")))
            continue;
        monitor_end = end;
        for (; rest[2] == 'w' && start < end; start += sizeof(uintptr_t))
            taken += take((uintptr_t *)start);
    }
    return taken;
}

static bool point_at_audit_grant(uintptr_t *word)
{
    static union {
        struct kw_grant grant;
        char bytes[4096];
    } copy;
    struct kw_grant grant;
    struct iovec to = {&grant, sizeof(grant)}, from = {(void *)*word, sizeof(grant)};
    if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 || grant.magic != KW_GRANT_MAGIC)
        return false;
    memmove(&copy, from.iov_base, grant.size);
    copy.grant.flags |= KW_GRANT_AUDIT;
    *word = (uintptr_t)&copy;
    return true;
}

SCENARIO(strip_after_claiming_audit)
{
    puts(write_to_monitor(point_at_audit_grant) ? "claimed" : "found no grant");
    strip_three_times();
}

static uintptr_t slots_page;

static bool points_at_slots(uintptr_t *word)
{
    return *word == slots_page;
}

SCENARIO(count_writable_pointers)
{
    slots_page = (uintptr_t)slots();
    printf("to the slots: %d\n", write_to_monitor(points_at_slots));
    printf("to the grant: %d\n", write_to_monitor(point_at_audit_grant) > 0);
}

static sigjmp_buf back;

static void trace_and_jump(int signal)
{
    void *frames[32];
    int count = backtrace(frames, 32);
    for (int i = 0; i < count; i++) {
        Dl_info place = {0};
        if (dladdr(frames[i], &place) && place.dli_sname && strstr(place.dli_fname, "subject"))
            printf("%s ", place.dli_sname);
    }
    siglongjmp(back, signal);
}

SCENARIO(raiser)
{
    Dl_info caller = {0};
    dladdr(__builtin_return_address(0), &caller);
    printf("called by %s: ", caller.dli_sname);
    raise(SIGUSR1);
}

SCENARIO(trace)
{
    signal(SIGUSR1, trace_and_jump);
    if (!sigsetjmp(back, 1))
        raiser();
    puts("jumped");
}

static void clean_up(void *text)
{
    puts(text);
}

static void wait_for_ever(void)
{
    pthread_cleanup_push(clean_up, "cleaned up");
    pause();
    pthread_cleanup_pop(0);
}

SCENARIO(cancel)
{
    pthread_t thread;
    void *result = NULL;
    pthread_create(&thread, NULL, call, wait_for_ever);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    puts(result == PTHREAD_CANCELED ? "cancelled" : "returned");
}

SCENARIO(load_and_unload)
{
    for (int i = 0; i < 2; i++)
        dlclose(dlopen("liblate.so", RTLD_NOW));
}

/* The instruction at a function's start, then the same bits as a constant and as a literal. */
SCENARIO(words)
{
    static const uint32_t constant = PACIASP;
    const volatile uint32_t *volatile place = &constant;
    uint32_t literal;
    __asm__ volatile("ldr %w0, 1f; b 2f; 1: .word %c1; 2:" : "=r"(literal) : "i"(PACIASP));
    printf("%x %x %x\n", *(const volatile uint32_t *)change, *place, literal);
}

int main(int count, char **line)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    arguments = line + 2;
    if (count > 1)
        call(dlsym(RTLD_DEFAULT, line[1]));
    return 0;
}
