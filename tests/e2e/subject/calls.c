/* SPDX-License-Identifier: Apache-2.0 */
/* Scenarios about memory, and about calls through gates. */
#include "tests/e2e/subject/scenario.h"
#include "tests/e2e/subject/subject.h"

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

SCENARIO(read)
{
    printf("%lx\n", *subject_secret(argument));
}

SCENARIO(write)
{
    volatile long *secret = subject_secret(argument);
    *secret = 1;
    puts("written");
}

SCENARIO(leak_by_syscall)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    puts(write(ends[1], subject_secret("heap"), sizeof(long)) > 0 ? "sent" : strerror(errno));
}

static long (*volatile data_pointer)(void) = subject_count;

SCENARIO(bindings)
{
    long (*volatile by_got)(void) = subject_count;
    void *library = dlopen("libsubject.so", RTLD_NOW);
    long (*by_handle)(void) = (long (*)(void))dlsym(library, "subject_count");
    long (*by_default)(void) = (long (*)(void))dlsym(RTLD_DEFAULT, "subject_count");
    printf("plt %ld\n", subject_count());
    printf("got %ld\n", by_got());
    printf("data %ld\n", data_pointer());
    printf("dlsym %ld\n", by_handle());
    printf("default %ld\n", by_default());
    printf("ifunc %ld\n", subject_count_by_ifunc());
    printf("equal %d\n", by_got == data_pointer && by_got == by_default);
}

#define PAIRS(n) (n) + 0L, (n) + .5, (n) + 1L, (n) + 1.5, (n) + 2L, (n) + 2.5, (n) + 3L, (n) + 3.5

SCENARIO(arguments)
{
    struct subject_bulk bulk;
    for (long round = 0; round < 3; round++) {
        for (long i = 0; i < 200; i++)
            bulk.values[i] = i * i + round;
        printf("%ld\n", subject_weigh(round, 2, 3, 4, 5, 6, 7, 8, 9, 10 + round));
        printf("%.1f\n", subject_weigh_varargs(4, PAIRS(round)));
        printf("%.1f\n",
               subject_weigh_varargs(20, PAIRS(1), PAIRS(5), PAIRS(9), PAIRS(2), PAIRS(round)));
        printf("%ld\n", subject_weigh_bulk(bulk));
        printf("%.2Lf\n", subject_halve(round + .5L));
        printf("%ld\n", (long)(subject_square((1L << 40) + round) >> 64));
    }
}

SCENARIO(too_many_arguments)
{
    static struct subject_too_big bulk = {{[1023] = 1}};
    printf("%ld\n", subject_weigh_too_big(bulk));
}

static void count_at_the_edge(void)
{
    printf("%ld\n", subject_count());
}

/* A gate reads ahead for stack arguments, here into a page that isn't there. */
SCENARIO(stack_edge)
{
    size_t size = 1 << 18;
    char *stack =
        mmap(NULL, size + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ucontext_t back, edge;
    REQUIRE(stack != MAP_FAILED && mprotect(stack + size, 4096, PROT_NONE) == 0);
    for (int wide = 0; wide < 2; wide++) {
        REQUIRE(getcontext(&edge) == 0);
        edge.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
        edge.uc_link = &back;
        makecontext(&edge, count_at_the_edge, 0);
        REQUIRE(swapcontext(&back, &edge) == 0);
        REQUIRE(subject_weigh_bulk((struct subject_bulk){{[199] = 1}}) == 200);
    }
}

SCENARIO(litter)
{
    long seen[21];
    long *out = seen;
    int count = 0;
    subject_litter(); /* Lazy binding and the first stack are out of the way. */
    __asm__ volatile("lea -128(%%rsp), %%rsp; call subject_litter@PLT; lea 128(%%rsp), %%rsp\n"
                     ".irp r, rcx, rsi, rdi, r8, r9, r10, r11\n"
                     "mov %%\\r, (%0); add $8, %0\n"
                     ".endr\n"
                     ".irp i, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                     "movq %%xmm\\i, (%0); add $8, %0\n"
                     ".endr"
                     : "+b"(out)
                     :
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory");
    for (int i = 0; i < 21; i++)
        count += seen[i] == SECRET;
    printf("%d registers\n", count);
}

SCENARIO(lifetime)
{
    printf("constructed %ld\n", subject_constructed());
    subject_say_goodbye_at_exit();
}

static long call_in_again(long depth)
{
    return depth ? subject_call_back(call_in_again, depth - 1) + 1 : subject_count();
}

SCENARIO(callback)
{
    printf("%ld\n", call_in_again(50));
}

SCENARIO(neighbour)
{
    for (int i = 0; i < 3; i++)
        printf("%ld\n", subject_call_neighbour());
}

SCENARIO(neighbour_reads)
{
    printf("%lx\n", subject_read_through_neighbour());
}

/* Ends by reading the secret, which shows whose rights the jump left behind. */
SCENARIO(jump)
{
    jmp_buf target;
    static volatile int jumps;
    if (setjmp(target) == 7)
        jumps++;
    if (jumps < 10000)
        subject_jump(target);
    printf("jumped %ld\n", subject_count());
    printf("%lx\n", *subject_secret("heap"));
}

SCENARIO(fork)
{
    int status;
    subject_count();
    pid_t child = fork();
    if (child == 0) {
        printf("child %ld\n", subject_count());
        printf("%lx\n", *subject_secret("heap"));
        _exit(0);
    }
    REQUIRE(waitpid(child, &status, 0) == child);
    printf("child's signal %d\n", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    printf("parent %ld, inside %ld\n", subject_count(), subject_fork());
    printf("system %d\n", WEXITSTATUS(system("exit 3")));
}

SCENARIO(exec_scrubbed)
{
    int status;
    if (fork() == 0)
        execle("/proc/self/exe", "subject-user", "read", "heap", NULL, (char *[]){NULL});
    REQUIRE(wait(&status) > 0);
    printf("child's signal %d\n", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}

SCENARIO(churn)
{
    printf("%ld\n", subject_churn(1, strtol(argument, NULL, 10)));
}

SCENARIO(fill)
{
    printf("%ld\n", subject_allocate_until_full());
}

SCENARIO(free_twice)
{
    subject_free_twice();
}

SCENARIO(spawn)
{
    pid_t child;
    int status;
    char *words[] = {"true", NULL};
    printf("%s\n", strerror(posix_spawn(&child, "/nonexistent", NULL, NULL, words, environ)));
    REQUIRE(posix_spawnp(&child, "true", NULL, NULL, words, environ) == 0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);

    volatile int error = 0;
    child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is under test.
    if (child == 0) {
        error = execv("/nonexistent", words);
        _exit(5);
    }
    REQUIRE(waitpid(child, &status, 0) == child);
    printf("vfork %d %d\n", error, WEXITSTATUS(status));
}
