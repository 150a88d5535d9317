/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/fence.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/outside/confined/descriptors.h"
#include "sdk/monitor/outside/confined/instance.h"
#include "sdk/monitor/outside/confined/paths.h"
#include "sdk/monitor/outside/confined/strays.h"
#include "sdk/monitor/report/report.h"

#include <asm/ioctls.h>
#include <elf.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <unistd.h>

/* They tell the time, ids and the machine's size, and wait. What they write, the keys still guard.
 */
static const uint16_t harmless[] = {
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday,    SYS_time,      SYS_clock_nanosleep,
    SYS_nanosleep,     SYS_futex,        SYS_sched_yield,     SYS_getrandom, SYS_sched_getaffinity,
    SYS_sysinfo,       SYS_getcpu,       SYS_getpid,          SYS_gettid,    SYS_getuid,
    SYS_geteuid,       SYS_getgid,       SYS_getegid,         SYS_getrlimit, SYS_getrusage,
    SYS_uname,         SYS_getcwd,       SYS_restart_syscall,
};
/* On a descriptor that it has. A class of allow-syscalls takes that condition away. */
static const uint16_t on_descriptor[] = {
    SYS_read,      SYS_write,  SYS_readv,     SYS_writev,    SYS_close,     SYS_fstat,
    SYS_fcntl,     SYS_ioctl,  SYS_dup,       SYS_lseek,     SYS_pread64,   SYS_pwrite64,
    SYS_ftruncate, SYS_fsync,  SYS_fdatasync, SYS_fallocate, SYS_fadvise64, SYS_flock,
    SYS_fchmod,    SYS_fchown, SYS_fstatfs,
};
#define FCHMODAT2 452 /* From Linux 6.6. */
/* The classes. None changes a mapping, a signal's action or a thread. */
static const uint16_t files_or_network[] = {
    SYS_read,  SYS_write, SYS_readv, SYS_writev, SYS_close,
    SYS_fstat, SYS_fcntl, SYS_poll,  SYS_ppoll,
};
static const uint16_t files[] = {
    SYS_getdents64, SYS_mkdir,      SYS_mkdirat,    SYS_rmdir,    SYS_rename,    SYS_renameat,
    SYS_renameat2,  SYS_unlinkat,   SYS_link,       SYS_linkat,   SYS_symlink,   SYS_symlinkat,
    SYS_chmod,      SYS_fchmodat,   SYS_chown,      SYS_lchown,   SYS_fchownat,  SYS_utimensat,
    SYS_umask,      SYS_chdir,      SYS_fchdir,     SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr,
    SYS_listxattr,  SYS_llistxattr, SYS_flistxattr, FCHMODAT2,
};
static const uint16_t network[] = {
    SYS_socket,     SYS_socketpair, SYS_connect,     SYS_bind,        SYS_listen,  SYS_accept,
    SYS_accept4,    SYS_shutdown,   SYS_sendto,      SYS_recvfrom,    SYS_sendmsg, SYS_recvmsg,
    SYS_getsockopt, SYS_setsockopt, SYS_getsockname, SYS_getpeername,
};
static const uint16_t process[] = {SYS_kill, SYS_tgkill, SYS_wait4, SYS_waitid};

/* On a path that it may use, or on any with the class "files". */
static const struct path_call {
    uint16_t number;
    uint8_t path; /* Its argument. At 1, a folder's descriptor comes first. */
    uint8_t use;  /* For an open, its flags say. */
} path_calls[] = {
    {SYS_open, 0, KW_USE_READ},       {SYS_openat, 1, KW_USE_READ},
    {SYS_stat, 0, KW_USE_LOOK},       {SYS_lstat, 0, KW_USE_LOOK},
    {SYS_newfstatat, 1, KW_USE_LOOK}, {SYS_statx, 1, KW_USE_LOOK},
    {SYS_access, 0, KW_USE_LOOK},     {SYS_faccessat, 1, KW_USE_LOOK},
    {SYS_faccessat2, 1, KW_USE_LOOK}, {SYS_readlink, 0, KW_USE_LOOK},
    {SYS_readlinkat, 1, KW_USE_LOOK}, {SYS_statfs, 0, KW_USE_LOOK},
    {SYS_unlink, 0, KW_USE_CHANGE},
};

#define AMONG(numbers, number) is_among(numbers, KW_COUNT(numbers), number)

static bool is_among(const uint16_t *numbers, size_t count, long number)
{
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] == number)
            return true;
    }
    return false;
}

#define REFUSAL "was refused system call %lu in confined domain \"%s\" (%s)"

static struct kw_violation violation_at(const struct kw_crossing *crossing,
                                        const struct kw_syscall_frame *frame)
{
    return (struct kw_violation){.cause = KW_CAUSE_CONFINED_CALL,
                                 .domain = crossing->domain,
                                 .code = frame->resume,
                                 .detail = kw_protected_library_name(crossing->domain)};
}

long kw_fence_deny(const struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    struct kw_violation violation = violation_at(crossing, frame);
    kw_note_finding(crossing, KW_FOUND_SYSCALL, (uint64_t)frame->number, 0, "");
    return kw_deny(&violation, EPERM, REFUSAL, (unsigned long)frame->number,
                   crossing->domain->rule->name, violation.detail);
}

static long forbid(const struct kw_crossing *crossing, const struct kw_syscall_frame *frame,
                   int error, const char *what, const char *remedy)
{
    struct kw_violation violation = violation_at(crossing, frame);
    return kw_forbid(&violation, error, REFUSAL "%s%s in %s (%s),", (unsigned long)frame->number,
                     crossing->domain->rule->name, violation.detail, *what ? " on " : "", what,
                     kw_function_of(crossing), remedy);
}

long kw_fence_bad_address(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    return forbid(crossing, frame, EFAULT, "the program's memory", "no rule lends it to that call");
}

static bool has_class(const struct kw_domain *domain, unsigned classes)
{
    return domain->rule->confined_syscalls & classes;
}

/* Only its own word for it. */
static bool is_loader(const struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    return kw_contains(kw_runtimes[crossing->domain->number].loader, frame->resume);
}

/* So once a blind library has loaded, ld.so may only open others, as glibc has it do. */
static bool is_trusted_loader(const struct kw_crossing *crossing,
                              const struct kw_syscall_frame *frame)
{
    return is_loader(crossing, frame) &&
           (!kw_is_blind(crossing->domain) || !kw_runtimes[crossing->domain->number].has_loaded);
}

long kw_fence_descriptor(struct kw_crossing *crossing, const struct kw_syscall_frame *frame,
                         int descriptor)
{
    char what[32];
    if (has_class(crossing->domain, KW_SYSCALLS_FILES) ||
        kw_has_descriptor(crossing->domain, descriptor) ||
        (descriptor == 2 && frame->number == SYS_writev && is_trusted_loader(crossing, frame)))
        return 0;
    if (kw_syscall(SYS_fcntl, descriptor, F_GETFD) == -EBADF)
        return -EBADF;
    kw_note_finding(crossing, KW_FOUND_DESCRIPTOR, (uint64_t)descriptor, (uintptr_t)descriptor, "");
    kw_format(what, sizeof(what), "descriptor %lu", (unsigned long)descriptor);
    return forbid(crossing, frame, EPERM, what,
                  descriptor <= 2
                      ? "if it may, add that stream to the profile's \"lends\""
                      : "if it may, give the parameter that passed it the rule \"descriptor\"");
}

static long make(const struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    return kw_syscall6(frame->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static long use_descriptor(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    const struct kw_domain *domain = crossing->domain;
    const long *a = frame->arguments;
    bool is_fcntl = frame->number == SYS_fcntl;
    bool by_class =
        has_class(domain, KW_SYSCALLS_NETWORK) && AMONG(files_or_network, frame->number);
    long error = by_class ? 0 : kw_fence_descriptor(crossing, frame, (int)a[0]);
    if (error)
        return error;
    /* To the library no file is a device, and none sends signals. */
    if (frame->number == SYS_ioctl && a[1] != TCGETS && a[1] != FIONREAD)
        return -ENOTTY;
    if (is_fcntl && ((int)a[1] == F_SETOWN || (int)a[1] == F_SETOWN_EX || (int)a[1] == F_SETSIG ||
                     (int)a[1] == F_SETLEASE || (int)a[1] == F_NOTIFY))
        return kw_fence_deny(crossing, frame);
    bool is_strict = kw_is_blind(domain) && !domain->rule->confined_syscalls;
    /* The kernel asks only who owns the file, however it was opened. */
    if (is_strict && (frame->number == SYS_fchmod || frame->number == SYS_fchown) &&
        (kw_syscall(SYS_fcntl, a[0], F_GETFL) & O_ACCMODE) == O_RDONLY)
        return kw_fence_deny(crossing, frame);
    error = frame->number == SYS_close ? kw_drop_descriptor(domain, (int)a[0]) : 0;
    if (error && is_strict)
        return error;
    if (frame->number != SYS_dup &&
        !(is_fcntl && ((int)a[1] == F_DUPFD || (int)a[1] == F_DUPFD_CLOEXEC)))
        return KW_FENCE_PASSES;
    long result = make(frame);
    kw_own_descriptor(domain, (int)result);
    return result;
}

static long use_counted(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    const struct kw_domain *domain = crossing->domain;
    kw_count_use(domain, (int)frame->arguments[0], 1);
    long result = use_descriptor(crossing, frame);
    if (result == KW_FENCE_PASSES)
        result = kw_lowered_syscall(frame, domain->number);
    kw_count_use(domain, (int)frame->arguments[0], -1);
    return result == -EFAULT ? kw_fence_bad_address(crossing, frame) : result;
}

static bool copy_path(const struct kw_domain *domain, char path[KW_PAGE], uintptr_t from)
{
    for (size_t i = 0; i < KW_PAGE; i++) {
        if (!kw_may_read(domain, (struct kw_range){from + i, 1}))
            return false;
        if ((!i || (from + i) % KW_PAGE == 0) && !kw_is_there((struct kw_range){from + i, 1}))
            return false;
        if (!(path[i] = ((const volatile char *)from)[i]))
            return true;
    }
    return false;
}

/* Anything can claim to be ld.so, so it gets only what ld.so needs. */
static long open_for_loader(const struct kw_domain *domain, int folder, const char *path)
{
    Elf64_Ehdr start = {0};
    long file = kw_syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (kw_failed(file))
        return file;
    kw_syscall(SYS_pread64, file, &start, sizeof(start), 0);
    bool is_library = memcmp(start.e_ident, ELFMAG, SELFMAG) == 0 && start.e_type == ET_DYN;
    if (!is_library && !kw_same(path, "/etc/ld.so.cache")) {
        kw_syscall(SYS_close, file);
        return -ENOENT;
    }
    kw_own_descriptor(domain, (int)file);
    return file;
}

/* The path that was judged is the one that is used, whatever the library's threads write there. */
static long look(const struct kw_domain *domain, struct kw_syscall_frame frame, size_t place,
                 const char *path)
{
    if (!kw_is_blind(domain))
        return KW_FENCE_PASSES;
    struct kw_range copy = kw_runtime_pages(domain, KW_AREA_TRAYS, KW_PAGE);
    if (!copy.size)
        return -ENOMEM;
    kw_copy_text((char *)copy.start, copy.size, path);
    frame.arguments[place] = (long)copy.start;
    long result = kw_runtime_protect(domain, copy, PROT_READ);
    if (!result && !kw_same((const char *)copy.start, path))
        result = -EFAULT;
    if (!result)
        result = kw_lowered_syscall(&frame, domain->number);
    kw_runtime_free_pages(domain, copy);
    return result;
}

static long use_path(struct kw_crossing *crossing, const struct kw_syscall_frame *frame,
                     const struct path_call *call)
{
    const struct kw_domain *domain = crossing->domain;
    char path[KW_PAGE], spelt[KW_PAGE];
    struct kw_syscall_frame own = *frame;
    int folder = call->path ? (int)frame->arguments[0] : AT_FDCWD;
    bool opens = call->use == KW_USE_READ;
    long flags = opens ? frame->arguments[call->path + 1] : 0;
    enum kw_use use = flags & (O_ACCMODE | O_CREAT | O_TRUNC) ? KW_USE_CHANGE : call->use;
    if (!copy_path(domain, path, (uintptr_t)frame->arguments[call->path]))
        return -EFAULT;
    if (!*path && !opens && folder != AT_FDCWD) {
        long error = has_class(domain, KW_SYSCALLS_NETWORK)
                         ? 0
                         : kw_fence_descriptor(crossing, frame, folder);
        return error ? error : look(domain, own, call->path, path);
    }
    bool by_loader = is_loader(crossing, frame) && use != KW_USE_CHANGE;
    if (by_loader && kw_same(path, "/etc/ld.so.preload"))
        return -ENOENT;
    if (by_loader && opens)
        return open_for_loader(domain, folder, path);
    bool is_spelt = (folder == AT_FDCWD || *path == '/') && kw_spell_out(spelt, path);
    if (!(by_loader && is_trusted_loader(crossing, frame)) &&
        !has_class(domain, KW_SYSCALLS_FILES) &&
        !(is_spelt && kw_may_use_path(crossing, spelt, use))) {
        /* Libraries try many a file that isn't there, and that much they may know. */
        long absent = flags & O_CREAT ? 0 : kw_syscall(SYS_faccessat, folder, path, F_OK);
        if (absent == -ENOENT || absent == -ENOTDIR)
            return absent;
        /* Or that it is no link, which realpath() asks of each folder on the way. */
        if ((frame->number == SYS_readlink || frame->number == SYS_readlinkat) &&
            kw_syscall(SYS_readlinkat, folder, path, &(char){0}, 1) == -EINVAL)
            return -EINVAL;
        kw_note_finding(crossing, use == KW_USE_CHANGE ? KW_FOUND_WRITE_PATH : KW_FOUND_READ_PATH,
                        0, (uintptr_t)path, is_spelt ? spelt : path);
        long error =
            forbid(crossing, frame, EPERM, path,
                   "if it may, give the parameter that named it a \"path\" rule, list it in the "
                   "profile, or set allow-syscalls: [files]");
        if (error)
            return error;
    }
    if (use == KW_USE_LOOK)
        return look(domain, own, call->path, path);
    own.arguments[call->path] = (long)path;
    long result = make(&own);
    if (opens && !kw_failed(result)) {
        kw_own_descriptor(domain, (int)result);
        if (is_spelt)
            kw_path_opened(domain, spelt, (int)result);
    }
    return result;
}

/*
 * glibc tries nscd's socket before each look-up of a user. Such a socket is of no use until it is
 * connected, and the library may know that nothing is there.
 */
static bool tries_absent_server(const struct kw_domain *domain,
                                const struct kw_syscall_frame *frame, long *result)
{
    const long *a = frame->arguments;
    char path[KW_PAGE];
    if (frame->number == SYS_socket && a[0] == AF_UNIX && has_class(domain, KW_SYSCALLS_FILES)) {
        *result = make(frame);
        kw_own_descriptor(domain, (int)*result);
        return true;
    }
    *result = -ENOENT;
    return frame->number == SYS_connect &&
           kw_may_read(domain, (struct kw_range){(uintptr_t)a[1], sizeof(sa_family_t)}) &&
           kw_peek((uintptr_t)a[1], sizeof(sa_family_t)) == AF_UNIX &&
           copy_path(domain, path, (uintptr_t)a[1] + sizeof(sa_family_t)) && *path &&
           kw_syscall(SYS_access, path, F_OK) == -ENOENT;
}

/* The keys don't keep it from waking the program's waiters, or from moving them. */
static bool is_own_futex(const struct kw_domain *domain, const long *a)
{
    int command = (int)a[1] & FUTEX_CMD_MASK;
    return !kw_is_blind(domain) || (kw_contains(domain->arena, (uintptr_t)a[0]) &&
                                    (command <= FUTEX_WAKE || command == FUTEX_WAIT_BITSET ||
                                     command == FUTEX_WAKE_BITSET) &&
                                    command >= 0);
}

/* Audit mode could not go on after one of these. */
static bool changes_the_process(long number)
{
    static const uint16_t numbers[] = {
        SYS_fork,          SYS_vfork, SYS_execve,     SYS_execveat,   SYS_rt_sigreturn,
        SYS_sigaltstack,   SYS_prctl, SYS_seccomp,    SYS_pkey_alloc, SYS_pkey_free,
        SYS_pkey_mprotect, SYS_shmat, SYS_modify_ldt,
    };
    return number < 0 || number > UINT16_MAX || AMONG(numbers, number);
}

long kw_fence_judge(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    long number = frame->number;
    if (AMONG(on_descriptor, number))
        return (kw_is_blind(crossing->domain) ? use_counted : use_descriptor)(crossing, frame);
    for (const struct path_call *call = path_calls; call < path_calls + KW_COUNT(path_calls);
         call++) {
        if (call->number == number)
            return use_path(crossing, frame, call);
    }
    /* It could end the process by a fault anyway. */
    bool aborts = number == SYS_tgkill && a[2] == SIGABRT && a[0] == kw_syscall(SYS_getpid);
    if (aborts && kw_is_blind(crossing->domain))
        kw_stop_for(crossing->domain, "aborted");
    if (number == SYS_futex && !is_own_futex(crossing->domain, a))
        return kw_fence_deny(crossing, frame);
    if (AMONG(harmless, number) || aborts || (number == SYS_prlimit64 && !a[0] && !a[2]))
        return KW_FENCE_PASSES;
    unsigned classes =
        (AMONG(files, number) ? KW_SYSCALLS_FILES : 0) |
        (AMONG(files_or_network, number) ? KW_SYSCALLS_FILES | KW_SYSCALLS_NETWORK : 0) |
        (AMONG(network, number) ? KW_SYSCALLS_NETWORK : 0) |
        (AMONG(process, number) ? KW_SYSCALLS_PROCESS : 0);
    if (has_class(crossing->domain, classes))
        return KW_FENCE_PASSES;
    long result;
    if (tries_absent_server(crossing->domain, frame, &result))
        return result;
    if (changes_the_process(number))
        return kw_fence_deny(crossing, frame);
    const char *class = classes & KW_SYSCALLS_FILES     ? "files"
                        : classes & KW_SYSCALLS_NETWORK ? "network"
                        : classes                       ? "process"
                                                        : "";
    char remedy[64];
    kw_format(remedy, sizeof(remedy),
              *class ? "if it may, set allow-syscalls: [%s]" : "no class allows it%s", class);
    kw_note_finding(crossing, KW_FOUND_SYSCALL, (uint64_t)number, 0, class);
    long error = forbid(crossing, frame, EPERM, "", remedy);
    return error ? error : KW_FENCE_PASSES;
}
