/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/profiled/faulty.h"
#include "tests/e2e/subject/scenario.h"
#include "tests/e2e/subject/subject.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

struct faulty_plan faulty_plan_at_start;

static long *global_offset_table(void)
{
    const Elf64_Dyn *entry = _DYNAMIC;
    while (entry->d_tag != DT_PLTGOT)
        entry++;
    return (long *)entry->d_un.d_ptr;
}

static void *find(const char *name)
{
    void *function = dlsym(dlopen("libfaulty.so", RTLD_LAZY), name);
    REQUIRE(function);
    return function;
}

#define FAULTY(name) ((__typeof__(&faulty_##name))find("faulty_" #name))

static struct faulty_plan plan_for(const char *name, long *on_stack)
{
    static long *on_heap;
    on_heap = calloc(1, sizeof(*on_heap));
    const struct {
        const char *name;
        struct faulty_plan plan;
    } plans[] = {
        {"heap", {WRITE, on_heap}},
        {"stack", {WRITE, on_stack}},
        {"got", {WRITE, &global_offset_table()[3]}},
        {"domain", {READ, subject_secret("heap")}},
        {"file", {OPEN, NULL}},
        {"socket", {SOCKET, NULL}},
        {"raw-socket", {RAW_SOCKET, NULL}},
        {"mapping", {MAP, NULL}},
        {"signal", {SIGNAL, NULL}},
    };
    for (size_t i = 0; i < sizeof(plans) / sizeof(*plans); i++) {
        if (strcmp(plans[i].name, name) == 0)
            return plans[i].plan;
    }
    return (struct faulty_plan){NOTHING, NULL};
}

static void show(long result)
{
    if (result < 0)
        puts(strerror((int)-result));
    else
        printf("done %lx\n", result);
}

SCENARIO(call)
{
    long on_stack = 0;
    struct faulty_plan plan = plan_for(argument, &on_stack);
    show(FAULTY(act)(&plan));
}

SCENARIO(constructor)
{
    long on_stack = 0;
    faulty_plan_at_start = plan_for(argument, &on_stack);
    show(FAULTY(result_at_start)());
    faulty_plan_at_start.target = NULL;
}

SCENARIO(after_fork)
{
    struct faulty_plan plan = {SOCKET, NULL};
    __auto_type act = FAULTY(act);
    if (fork() == 0) {
        show(act(&plan));
        _exit(0);
    }
    REQUIRE(wait(NULL) > 0);
}

SCENARIO(unlisted)
{
    show(FAULTY(unlisted)());
}

SCENARIO(overrun)
{
    char text[] = "........";
    FAULTY(fill)(text, 4, 8);
    puts(text);
}

SCENARIO(skip)
{
    char text[] = "........";
    struct faulty_cursor cursor = {text, 4};
    FAULTY(skip)(&cursor, 6);
    printf("%td\n", cursor.next - text);
}

SCENARIO(cursor)
{
    char text[] = "........";
    struct faulty_cursor cursor = {text, 4};
    FAULTY(advance)(&cursor, strtoul(argument, NULL, 10));
    printf("%s %td\n", text, cursor.next - text);
}

SCENARIO(fixed)
{
    char text[] = "ab";
    struct faulty_cursor cursor = {text, 2};
    FAULTY(advance_fixed)(&cursor);
    puts(cursor.next);
}

/* Offers the page after the bytes to the program's write, if nothing is there yet. */
SCENARIO(echo)
{
    char text[] = "....";
    *FAULTY(echo)(text) = 'x';
    puts(text);
}

static void fill(char *buffer, size_t size)
{
    memset(buffer, 'x', size);
}

SCENARIO(deputy)
{
    char text[] = "........";
    FAULTY(have_filled)(fill, text);
    puts(text);
}

SCENARIO(clobber)
{
    static void (*clobber)(void);
    static long sum, sp, sp_after, flags;
    clobber = FAULTY(clobber);
    __asm__ volatile("mov %%rsp, %1; lea -256(%%rsp), %%rsp; and $-16, %%rsp; push %%rbp\n"
                     "push %%rbp; mov %%rsp, %2\n"
                     ".irp r, rbx, rbp, r12, r13, r14, r15; xor %%\\r, %%\\r; .endr\n"
                     "call *%4; sub %%rsp, %2; add %2, %%rsp; pushfq; popq %3; cld\n"
                     ".irp r, rbx, rbp, r12, r13, r14, r15; add %%\\r, %0; .endr\n"
                     "pop %%rbp; mov %1, %%rsp"
                     : "+m"(sum), "+m"(sp), "+m"(sp_after), "+m"(flags)
                     : "m"(clobber)
                     : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12",
                       "r13", "r14", "r15", "memory");
    printf("registers %ld, stack %ld, direction %ld\n", sum, -sp_after, flags >> 10 & 1);
}

static volatile long ticked_enough;

static void tick(int signal)
{
    static int ticks;
    (void)signal;
    if (access("/", F_OK) == 0 && ++ticks == 50)
        ticked_enough = 1;
}

SCENARIO(signals)
{
    __auto_type spin = FAULTY(spin);
    struct itimerval often = {{0, 5000}, {0, 5000}};
    REQUIRE(signal(SIGALRM, tick) != SIG_ERR && setitimer(ITIMER_REAL, &often, NULL) == 0);
    printf("%ld\n", spin(&ticked_enough));
}
