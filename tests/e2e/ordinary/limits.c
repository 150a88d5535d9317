/* SPDX-License-Identifier: Apache-2.0 */
/* Scenarios that meet the kernel's limits on a process. */
#include "tests/e2e/ordinary/habits.h"
#include "tests/e2e/subject/scenario.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static long status_field(const char *name)
{
    char line[256];
    long kibibytes = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof(line), status)) {
        if (strncmp(line, name, strlen(name)) == 0)
            kibibytes = strtol(line + strlen(name), NULL, 10);
    }
    REQUIRE(kibibytes >= 0 && fclose(status) == 0);
    return kibibytes;
}

/* In MiB. */
SCENARIO(sizes)
{
    REQUIRE(habits_use(1) && dlopen("libz.so.1", RTLD_NOW));
    printf("%ld %ld\n", status_field("VmSize:") >> 10, status_field("VmData:") >> 10);
}

static void *use_some(void *result)
{
    *(int *)result = habits_use(8);
    return NULL;
}

/* The limit is on "as" or "data". Past it malloc fails, and below it works again. */
SCENARIO(lower_limit)
{
    pthread_t thread;
    int in_thread = 0;
    struct rlimit limit = {256 << 20, 256 << 20};
    REQUIRE(setrlimit(strcmp(argument, "as") == 0 ? RLIMIT_AS : RLIMIT_DATA, &limit) == 0);
    REQUIRE(pthread_create(&thread, NULL, use_some, &in_thread) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0 && dlopen("libz.so.1", RTLD_NOW));
    printf("%d %d", in_thread, habits_use(32));
    printf(" %d", habits_use(512));
    printf(" %d\n", habits_use(32));
    habits_peek();
}

/* Only root may lock this much, so for others it fails with and without a policy. */
SCENARIO(lock)
{
    printf("%d\n", mlockall(MCL_CURRENT | MCL_FUTURE));
    REQUIRE(habits_use(4) && dlopen("libz.so.1", RTLD_NOW) && dlopen("liblzma.so.5", RTLD_NOW));
    REQUIRE(status_field("VmRSS:") < 100 << 10);
    habits_peek();
}

/* "third" is the third argument to look for, or 0 for any. */
static void forbid(unsigned number, unsigned third, unsigned verdict)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, third, 0, third != 0),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, steps}) == 0);
}

SCENARIO(sandbox)
{
    struct rlimit limit = {20UL << 30, 20UL << 30};
    bool locked = strcmp(argument, "locked") == 0;
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
    printf("%d\n", locked && mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    forbid(SYS_pkey_mprotect, 0, SECCOMP_RET_KILL_PROCESS);
    printf("%d\n", habits_use(locked ? 16 : 64));
    REQUIRE(status_field("VmSize:") < 6 << 20 && status_field("VmRSS:") < 200 << 10);
    habits_peek();
}

/* The monitor clears its own scratch pages with this advice. */
SCENARIO(deny_discarding)
{
    forbid(SYS_madvise, MADV_DONTNEED_LOCKED, SECCOMP_RET_ERRNO | 1);
    REQUIRE(dlopen("libsqlite3.so.0", RTLD_NOW));
    void *zlib = dlopen("libz.so.1", RTLD_NOW);
    unsigned long (*bound)(unsigned long) = zlib ? dlsym(zlib, "compressBound") : NULL;
    REQUIRE(bound);
    printf("%lu\n", bound(1000));
    habits_peek();
}

/* Asks for code where the library's heap will grow. Prints whether each way got the place. */
SCENARIO(code_in_the_heap)
{
    char *place = (char *)(((uintptr_t)habits_block() + (1UL << 30)) & -4096UL);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *hinted = mmap(place, 4096, PROT_READ | PROT_EXEC, flags, -1, 0);
    REQUIRE(hinted != MAP_FAILED && munmap(hinted, 4096) == 0);
    char *fixed = mmap(place, 4096, PROT_READ | PROT_EXEC, flags | MAP_FIXED_NOREPLACE, -1, 0);
    printf("%d %d\n", hinted == place, fixed == place);
}

/* Starts again, with pkey_alloc denied, for the scenario that the argument names. */
SCENARIO(deny_keys)
{
    forbid(SYS_pkey_alloc, 0, SECCOMP_RET_ERRNO | 1);
    REQUIRE(execl("/proc/self/exe", "habits-user", argument, NULL) == 0);
}

SCENARIO(recurse)
{
    printf("%ld\n", habits_recurse(strtol(argument, NULL, 10) << 10));
    habits_peek();
}
