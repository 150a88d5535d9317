/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/fence.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

#include <linux/prctl.h>

/* They tell the time and the machine's size, and wait. What they write, the keys still guard. */
static const uint16_t harmless[] = {
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_time,      SYS_clock_nanosleep,
    SYS_nanosleep,     SYS_futex,        SYS_sched_yield,  SYS_getrandom, SYS_sched_getaffinity,
    SYS_sysinfo,       SYS_getcpu,       SYS_getpid,       SYS_gettid,
};

/* The classes of allow-syscalls. None changes a mapping, a signal's action or a thread. */
static const uint16_t descriptors[] = {
    SYS_read,  SYS_write, SYS_readv, SYS_writev, SYS_close,
    SYS_fstat, SYS_fcntl, SYS_poll,  SYS_ppoll,
};
static const uint16_t files[] = {
    SYS_open,   SYS_openat,     SYS_lseek,     SYS_pread64, SYS_pwrite64,  SYS_stat,
    SYS_lstat,  SYS_newfstatat, SYS_statx,     SYS_access,  SYS_faccessat, SYS_readlink,
    SYS_getcwd, SYS_getdents64, SYS_ftruncate, SYS_fsync,   SYS_fdatasync, SYS_mkdir,
    SYS_rmdir,  SYS_rename,     SYS_unlink,
};
static const uint16_t network[] = {
    SYS_socket,     SYS_socketpair, SYS_connect,     SYS_bind,        SYS_listen,  SYS_accept,
    SYS_accept4,    SYS_shutdown,   SYS_sendto,      SYS_recvfrom,    SYS_sendmsg, SYS_recvmsg,
    SYS_getsockopt, SYS_setsockopt, SYS_getsockname, SYS_getpeername,
};
static const uint16_t process[] = {SYS_kill, SYS_tgkill, SYS_wait4, SYS_waitid, SYS_exit_group};

#define AMONG(numbers, number) is_among(numbers, KW_COUNT(numbers), number)

void kw_fence_start_thread(const struct kw_domain *domain)
{
    long result = kw_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON,
                             __ehdr_start, kw_stubs_start - __ehdr_start, &kw_local.fenced);
    if (kw_failed(result))
        kw_refuse("can't stop the system calls of confined domain \"%s\": Syscall User Dispatch "
                  "(Linux 5.11): %s",
                  domain->rule->name, kw_error_text(result));
    kw_local.errno_address = (uintptr_t)kw_libc.errno_location();
}

long kw_fence_refuse(const struct kw_domain *domain, long number, uintptr_t code)
{
    struct kw_violation violation = {
        .cause = KW_CAUSE_CONFINED_CALL,
        .domain = domain,
        .code = code,
        .detail = kw_protected_library_name(domain),
    };
    return kw_forbid(&violation, EPERM,
                     "was refused system call %lu in confined domain \"%s\" (%s)",
                     (unsigned long)number, domain->rule->name, violation.detail);
}

static bool is_among(const uint16_t *numbers, size_t count, long number)
{
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] == number)
            return true;
    }
    return false;
}

long kw_fence_judge(const struct kw_domain *domain, long number, uintptr_t code)
{
    unsigned classes = domain->rule->confined_syscalls;
    bool allowed =
        AMONG(harmless, number) ||
        (classes & (KW_SYSCALLS_FILES | KW_SYSCALLS_NETWORK) && AMONG(descriptors, number)) ||
        (classes & KW_SYSCALLS_FILES && AMONG(files, number)) ||
        (classes & KW_SYSCALLS_NETWORK && AMONG(network, number)) ||
        (classes & KW_SYSCALLS_PROCESS && AMONG(process, number));
    return allowed ? 0 : kw_fence_refuse(domain, number, code);
}

long kw_fence_diverted(long number, uintptr_t code)
{
    return kw_fence_judge(kw_local.crossing->domain, number, code);
}
