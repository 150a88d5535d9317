/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A protected library's clocks, random bytes and I/O, each a plain system call. The vdso would be
 * faster for the clocks, but it is the program's to move.
 */
#include "sdk/monitor/inside/strict/api.h"
#include "sdk/monitor/inside/strict/exports.h"
#include "sdk/monitor/report/report.h"

#include <fcntl.h>
#include <unistd.h>

static long system_call(long a, long b, long c, long d, long number)
{
    long result = kw_syscall(number, a, b, c, d);
    if (!kw_failed(result))
        return result;
    kw_own_slot()->error = (int)-result;
    return -1;
}

/* The function's name, and the system call that takes the same arguments, or more that are 0. */
#define SYSTEM_CALLS(X)                                                                            \
    X(clock_gettime, clock_gettime)                                                                \
    X(gettimeofday, gettimeofday)                                                                  \
    X(time, time)                                                                                  \
    X(nanosleep, nanosleep)                                                                        \
    X(sched_yield, sched_yield)                                                                    \
    X(getrandom, getrandom)                                                                        \
    X(mlock, mlock)                                                                                \
    X(munlock, munlock)                                                                            \
    X(openat, openat)                                                                              \
    X(close, close)                                                                                \
    X(read, read)                                                                                  \
    X(write, write)                                                                                \
    X(pread, pread64)                                                                              \
    X(pwrite, pwrite64)                                                                            \
    X(lseek, lseek)                                                                                \
    X(stat, stat)                                                                                  \
    X(fstat, fstat)                                                                                \
    X(fsync, fsync)                                                                                \
    X(ftruncate, ftruncate)                                                                        \
    X(rename, rename)                                                                              \
    X(unlink, unlink)                                                                              \
    X(socket, socket)                                                                              \
    X(connect, connect)                                                                            \
    X(send, sendto)                                                                                \
    X(recv, recvfrom)                                                                              \
    X(getpid, getpid)                                                                              \
    X(getuid, getuid)                                                                              \
    X(geteuid, geteuid)                                                                            \
    X(getgid, getgid)                                                                              \
    X(getegid, getegid)

#define DEFINE(name, call)                                                                         \
    static long own_##name(long a, long b, long c, long d)                                         \
    {                                                                                              \
        return system_call(a, b, c, d, SYS_##call);                                                \
    }
SYSTEM_CALLS(DEFINE)

static long own_open(long path, long flags, long mode)
{
    return own_openat(AT_FDCWD, path, flags, mode);
}

static long own_getentropy(long buffer, long size)
{
    if ((size_t)size > 256) {
        kw_own_slot()->error = EIO;
        return -1;
    }
    return own_getrandom(buffer, size, 0, 0) == size ? 0 : -1;
}

static int *errno_location(void)
{
    return &kw_own_slot()->error;
}

/* Outside code can write the environment, so a domain sees none. */
static char *no_variable(void)
{
    return NULL;
}

/* No code of the domain runs at exit, and a release wipes whatever these would tidy. */
static int ignore_exit_handler(void)
{
    return 0;
}

static void own_abort(void)
{
    kw_crash("code in domain \"%s\" called abort", kw_self()->rule->name);
}

/* Libraries raise a signal to end the process, and a handler outside must not prevent that. */
static void own_raise(int signal)
{
    kw_crash("code in domain \"%s\" raised signal %lu", kw_self()->rule->name,
             (unsigned long)signal);
}

static long own_sysconf(int name)
{
    if (name != _SC_PAGESIZE)
        kw_crash("code in domain \"%s\" called sysconf for value %lu; it offers only the page size",
                 kw_self()->rule->name, (unsigned long)name);
    return KW_PAGE;
}

/* For libraries that are older than libc's functions for these. */
static long own_syscall(long number, long a, long b, long c)
{
    if (number != SYS_getrandom && number != SYS_mlock2)
        kw_crash("code in domain \"%s\" called syscall for number %lu; it offers only getrandom "
                 "and mlock2",
                 kw_self()->rule->name, (unsigned long)number);
    return system_call(a, b, c, 0, number);
}

static void failed_assertion(const char *text, const char *file, unsigned line)
{
    kw_crash("%s:%lu: assertion failed in domain \"%s\": %s", file, (unsigned long)line,
             kw_self()->rule->name, text);
}

static void smashed_stack(void)
{
    kw_crash("code in domain \"%s\" overran its stack frame", kw_self()->rule->name);
}

#define LIST(name, call) KW_OWN(name),
const struct kw_export kw_system_exports[] = {
    SYSTEM_CALLS(LIST) KW_OWN(open),
    KW_OWN(getentropy),
    KW_OWN(abort),
    KW_OWN(raise),
    KW_OWN(sysconf),
    KW_OWN(syscall),
    KW_EXPORT("open64", own_open),
    KW_EXPORT("openat64", own_openat),
    KW_EXPORT("pread64", own_pread),
    KW_EXPORT("pwrite64", own_pwrite),
    KW_EXPORT("lseek64", own_lseek),
    KW_EXPORT("stat64", own_stat),
    KW_EXPORT("fstat64", own_fstat),
    KW_EXPORT("ftruncate64", own_ftruncate),
    KW_EXPORT("__errno_location", errno_location),
    KW_EXPORT("getenv", no_variable),
    KW_EXPORT("secure_getenv", no_variable),
    KW_EXPORT("__cxa_atexit", ignore_exit_handler),
    KW_EXPORT("__assert_fail", failed_assertion),
    KW_EXPORT("__stack_chk_fail", smashed_stack),
    {NULL, NULL},
};
