/* SPDX-License-Identifier: Apache-2.0 */
/*
 * "bad-requests OFFSET pku|mprotect|hooks" asks for each of the monitor's operations with arguments
 * that no honest caller gives. OFFSET is that of kw_monitor_call. Domain 0 protects libsubject.so,
 * domain 1 is of kind sdk, and with keys domain 2 confines zlib. It ends by
 * reading the secret.
 */
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/spawn.h"
#include "tests/e2e/subject/scenario.h"
#include "tests/e2e/subject/subject.h"
#include "tests/monitor_base.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREAD (CLONE_VM | CLONE_SIGHAND | CLONE_THREAD)
#define CONFINED 2
#define UNMAPPED 0x1000UL
#define NOT_CANONICAL (1UL << 63)

static __typeof__(&kw_monitor_call) real_call;
static bool pku, hooks;
/* Addresses that the monitor must not touch for a caller. */
static uintptr_t protected[3];
static uintptr_t library;

#define each_protected(address)                                                                    \
    for (const uintptr_t *address = protected; (address) < protected + KW_COUNT(protected);        \
         (address)++)

long kw_monitor_call(long operation, long a, long b, long c, long d, long e)
{
    return real_call(operation, a, b, c, d, e);
}

static void try_start(void)
{
    REQUIRE(kw_monitor(start, 0) == -EINVAL);
}

static long map(uintptr_t address, size_t size, int flags, long file, uint64_t offset)
{
    return kw_monitor(map_code, .address = address, .size = size, .offset = offset,
                      .protection = PROT_READ | PROT_EXEC, .flags = flags, .file = file);
}

static void try_map_code(void)
{
    int program = open("/proc/self/exe", O_RDONLY);
    int folder = open("/", O_RDONLY);
    REQUIRE(!kw_failed(map(0, KW_PAGE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
    each_protected(address)
    {
        uintptr_t page = kw_page_down(*address);
        REQUIRE(map(page, KW_PAGE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == -EACCES);
        REQUIRE(map(page, KW_PAGE, MAP_PRIVATE | MAP_FIXED, program, 0) == -EACCES);
    }
    REQUIRE(map(-KW_PAGE, 2 * KW_PAGE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == -EACCES);
    REQUIRE(map(0, SIZE_MAX, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == -EINVAL);
    REQUIRE(map(0, KW_PAGE, MAP_PRIVATE, -1, 0) == -EBADF);
    REQUIRE(map(0, KW_PAGE, MAP_PRIVATE, folder, 0) == -ENODEV);
    REQUIRE(map(0, KW_PAGE, MAP_PRIVATE, program, 1) == -EINVAL);
    REQUIRE(map(0, KW_PAGE, MAP_SHARED, program, 0) == KW_NOT_INSPECTABLE);
}

static void try_protect_code(void)
{
    each_protected(address)
        REQUIRE(kw_monitor(protect_code, kw_page_down(*address), KW_PAGE, PROT_EXEC) == -EACCES);
    REQUIRE(kw_monitor(protect_code, UNMAPPED, KW_PAGE, PROT_EXEC) == -ENOMEM);
    REQUIRE(kw_monitor(protect_code, UNMAPPED + 1, KW_PAGE, PROT_EXEC) == -EINVAL);
    REQUIRE(kw_monitor(protect_code, UNMAPPED, KW_PAGE, -1) == KW_NOT_INSPECTABLE);
}

/* A path that can't be read counts as none. */
static void try_object_opened(void)
{
    each_protected(address) REQUIRE(kw_monitor(object_opened, .base = 1, .path = *address) == 0);
    const uintptr_t paths[] = {0, UNMAPPED, NOT_CANONICAL, UINTPTR_MAX};
    for (size_t i = 0; i < KW_COUNT(paths); i++)
        REQUIRE(kw_monitor(object_opened, .base = library, .path = paths[i]) == 0);
}

static void try_object_relocated(void)
{
    REQUIRE(kw_monitor(object_relocated, .base = 1) == -EINVAL);
    REQUIRE(kw_monitor(object_relocated, .base = library) == -EINVAL);
}

static void try_object_closed(void)
{
    each_protected(address) REQUIRE(kw_monitor(object_closed, .base = *address) == -EINVAL);
}

static const size_t no_domains[] = {3, 13, 14, 1UL << 32, SIZE_MAX};

static void try_add_slot(void)
{
    REQUIRE(pku ? kw_monitor(add_slot, 0) >= 0 : kw_monitor(add_slot, 0) == -EINVAL);
    for (size_t i = 0; i < KW_COUNT(no_domains); i++)
        REQUIRE(kw_monitor(add_slot, no_domains[i]) == -EINVAL);
}

static void try_gate_for(void)
{
    REQUIRE(!kw_failed(kw_monitor(gate_for, 0, (uintptr_t)getpid)));
    REQUIRE(kw_monitor(gate_for, 0, 0) == -EINVAL);
    REQUIRE(kw_monitor(gate_for, 1, (uintptr_t)getpid) == -EINVAL);
    for (size_t i = 0; i < KW_COUNT(no_domains); i++)
        REQUIRE(kw_monitor(gate_for, no_domains[i], (uintptr_t)getpid) == -EINVAL);
}

static void try_add_callback(void)
{
    REQUIRE(kw_monitor(add_callback, 0, (uintptr_t)getpid, SIZE_MAX) == -EINVAL);
    REQUIRE(kw_monitor(add_callback, 1, (uintptr_t)getpid, 0) == -EINVAL);
    for (size_t i = 0; i < KW_COUNT(no_domains); i++)
        REQUIRE(kw_monitor(add_callback, no_domains[i], (uintptr_t)getpid, 0) == -EINVAL);
}

static long runtime_map(size_t domain, uintptr_t address, int protection, int flags, int area)
{
    return kw_monitor(runtime_map, .domain = domain, .address = address, .size = KW_PAGE,
                      .protection = (uint16_t)protection, .area = (uint16_t)area,
                      .flags = flags | MAP_PRIVATE | MAP_ANONYMOUS, .file = -1);
}

static void try_runtime_map(void)
{
    REQUIRE(kw_failed(runtime_map(CONFINED, 0, PROT_READ, 0, 0)) == !pku);
    REQUIRE(runtime_map(0, 0, PROT_READ, 0, 0) == -EINVAL);
    REQUIRE(runtime_map(CONFINED, 0, PROT_READ | PROT_EXEC, 0, 0) == -EINVAL);
    REQUIRE(kw_failed(runtime_map(CONFINED, 0, PROT_READ | PROT_EXEC, 0, 1)));
    REQUIRE(runtime_map(CONFINED, 0, PROT_READ, 0, UINT16_MAX) == -EINVAL);
    each_protected(address)
        REQUIRE(runtime_map(CONFINED, kw_page_down(*address), PROT_READ, MAP_FIXED, 0) == -EINVAL);
}

static void try_runtime_unmap(void)
{
    each_protected(address)
    {
        for (size_t domain = 0; domain <= CONFINED; domain++)
            REQUIRE(kw_monitor(runtime_unmap, domain, kw_page_down(*address), KW_PAGE) == -EINVAL);
    }
}

static void try_runtime_break(void)
{
    long end = kw_monitor(runtime_break, CONFINED, 0);
    REQUIRE(kw_failed(end) == !pku && kw_monitor(runtime_break, 0, protected[0]) == -EINVAL);
    each_protected(address) REQUIRE(kw_monitor(runtime_break, CONFINED, *address) == end);
}

static void try_runtime_protect(void)
{
    each_protected(address) REQUIRE(
        kw_monitor(runtime_protect, CONFINED, kw_page_down(*address), KW_PAGE, 0) == -EINVAL);
}

static void try_runtime_restore(void)
{
    for (size_t domain = 0; domain <= CONFINED; domain++)
        REQUIRE(kw_monitor(runtime_restore, domain) == -EINVAL);
}

static void try_bind_facade(void)
{
    REQUIRE(kw_monitor(bind_facade, library, library, 0) == -EINVAL);
    REQUIRE(kw_monitor(bind_facade, UNMAPPED, library, 0) == -EINVAL);
}

/* The last read shows that these pages kept their key. */
static void try_unkey_loan(void)
{
    each_protected(address)
        REQUIRE(kw_monitor(unkey_loan, kw_page_down(*address), KW_PAGE) == (pku ? 0 : -EINVAL));
}

static void try_start_thread(void)
{
    REQUIRE(kw_monitor(start_thread, .flags = CLONE_VM) == -EINVAL);
    REQUIRE(kw_monitor(start_thread, .flags = THREAD | CLONE_CHILD_SETTID) == -EINVAL);
    each_protected(address)
    {
        REQUIRE(kw_monitor(start_thread, .flags = THREAD, .parent_tid = *address) == -EINVAL);
        REQUIRE(kw_monitor(start_thread, .flags = THREAD, .child_tid = *address) == -EINVAL);
        REQUIRE(kw_monitor(start_thread, .flags = THREAD, .tls = *address) == -EINVAL);
    }
}

/* The error that ends a child whose script starts with the call. */
static int error_of(struct kw_script_call call)
{
    struct kw_script script = {.calls = {call, {SYS_chdir, .arguments = {(long)""}}}};
    int status = 0;
    long child = kw_monitor(spawn, (uintptr_t)&script);
    REQUIRE(child > 0 && waitpid((pid_t)child, &status, 0) == child && WEXITSTATUS(status) == 127);
    return -script.error;
}

static void try_spawn(void)
{
    static const long listed[] = {SYS_chdir,          SYS_close,   SYS_close_range, SYS_dup2,
                                  SYS_execve,         SYS_fchdir,  SYS_fcntl,       SYS_openat,
                                  SYS_rt_sigprocmask, SYS_setpgid, SYS_setsid};
    each_protected(address)
    {
        REQUIRE(kw_monitor(spawn, *address) == -EINVAL);
    }
    /* Outside, the same call writes the mask. */
    uint64_t mask = 0;
    struct kw_script_call write = {SYS_rt_sigprocmask, .arguments = {0, 0, (long)&mask, 8}};
    REQUIRE(error_of(write) == ENOENT && mask);
    write.arguments[2] = (long)protected[0];
    REQUIRE(error_of(write) == EFAULT);

    static const long others[] = {SYS_madvise,      SYS_mremap,           SYS_mmap, SYS_clone,
                                  SYS_rt_sigaction, SYS_process_vm_readv, SYS_read, SYS_prctl};
    for (size_t i = 0; i < KW_COUNT(others); i++)
        REQUIRE(error_of((struct kw_script_call){.number = others[i]}) == ENOSYS);
    for (size_t i = 0; i < KW_COUNT(listed); i++)
        REQUIRE(error_of((struct kw_script_call){.number = listed[i]}) != ENOSYS);
}

static void try_before_filter(void)
{
    for (int round = 0; round < 2; round++)
        REQUIRE(kw_monitor(before_filter, -1) == (pku ? 0 : -EINVAL));
}

static long install(unsigned short length, const void *code)
{
    struct sock_fprog program = {length, (struct sock_filter *)code};
    return kw_monitor(install_filter, .program = (uintptr_t)&program);
}

static void try_install_filter(void)
{
    const struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    const struct sock_filter computed = BPF_STMT(BPF_RET | BPF_A, 0);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(install(1, &allow) == (hooks ? 0 : -EINVAL));
    if (!hooks)
        return;
    each_protected(address)
    {
        REQUIRE(kw_monitor(install_filter, .program = *address) == -EFAULT);
        REQUIRE(install(1, (const void *)*address) == -EFAULT);
    }
    REQUIRE(kw_monitor(install_filter, .program = UNMAPPED) == -EFAULT);
    REQUIRE(install(1, (const void *)UNMAPPED) == -EFAULT);
    REQUIRE(install(0, &allow) == -EINVAL && install(BPF_MAXINSNS + 1, &allow) == -EINVAL);
    REQUIRE(install(1, &computed) == -EINVAL);
}

/* Until the fork is over, nothing else is served. */
static void try_before_fork(void)
{
    REQUIRE(kw_monitor(before_fork, 0) == 0);
    for (long operation = 0; operation < KW_OPERATION_COUNT; operation++)
        REQUIRE(operation == KW_OPERATION_after_fork ||
                kw_monitor_call(operation, 0, (long)getpid, 0, 0, 0) == -EINVAL);
    REQUIRE(kw_monitor(after_fork, 0) == 0);
}

static void try_after_fork(void)
{
    REQUIRE(kw_monitor(after_fork, -1) == 0);
}

int main(int count, char **arguments)
{
    REQUIRE(count == 3 && setvbuf(stdout, NULL, _IOLBF, 0) == 0);
    real_call = (__typeof__(real_call))(monitor_base() + strtoul(arguments[1], NULL, 0));
    hooks = strcmp(arguments[2], "hooks") == 0;
    pku = hooks || strcmp(arguments[2], "pku") == 0;
    protected[0] = (uintptr_t)subject_secret("heap");
    protected[1] = (uintptr_t)subject_secret("data");
    protected[2] = (uintptr_t)real_call;
    REQUIRE(dlopen("libz.so.1", RTLD_NOW));
    Dl_info found;
    REQUIRE(dladdr((void *)protected[1], &found));
    library = (uintptr_t)found.dli_fbase;

    REQUIRE(kw_monitor_call(-1, 0, 0, 0, 0, 0) == -EINVAL);
    REQUIRE(kw_monitor_call(KW_OPERATION_COUNT, 0, 0, 0, 0, 0) == -EINVAL);
    /* An operation that has no try_ function here is a compiler error. */
#define TRY(name) try_##name();
    KW_OPERATIONS(TRY)
    REQUIRE(subject_churn(1, 1000) == 0);
    puts("every request was answered");
    printf("%lx\n", *(const long *)protected[0]);
}
