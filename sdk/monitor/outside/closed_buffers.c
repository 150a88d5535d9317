/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/closed_buffers.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/tally.h"
#include "sdk/monitor/report/violation.h"

#include <sys/socket.h>
#include <sys/uio.h>

#define AT(argument) (1 << ((argument)-1))

enum traits { PLAIN = 0, VECTOR = 1, MESSAGE = 2, CANCELLABLE = 4 };

struct watched {
    uint16_t number;
    uint8_t read, written; /* A bit for each argument that leads to bytes for the kernel. */
    uint8_t traits;        /* VECTOR and MESSAGE say what the second argument is. */
};

#define WATCHED_IN_ENFORCE_MODE 3

static const struct watched calls[] = {
    {SYS_write, AT(2), 0, CANCELLABLE},
    {SYS_pwrite64, AT(2), 0, CANCELLABLE},
    {SYS_sendto, AT(2) | AT(5), 0, CANCELLABLE},
    /* The rest only in audit mode: a diverted call is slower, and each adds to start-up. */
    {SYS_writev, AT(2), 0, VECTOR | CANCELLABLE},
    {SYS_pwritev, AT(2), 0, VECTOR | CANCELLABLE},
    {SYS_sendmsg, AT(2), 0, MESSAGE | CANCELLABLE},
    {SYS_openat, AT(2), 0, CANCELLABLE},
    {SYS_access, AT(1), 0, PLAIN},
    {SYS_faccessat2, AT(2), 0, PLAIN},
    {SYS_newfstatat, AT(2), AT(3), PLAIN},
    {SYS_statx, AT(2), AT(5), PLAIN},
    {SYS_readlink, AT(1), AT(2), PLAIN},
    {SYS_unlink, AT(1), 0, PLAIN},
    {SYS_rename, AT(1) | AT(2), 0, PLAIN},
    {SYS_mkdir, AT(1), 0, PLAIN},
    {SYS_chdir, AT(1), 0, PLAIN},
    {SYS_read, 0, AT(2), CANCELLABLE},
    {SYS_pread64, 0, AT(2), CANCELLABLE},
    {SYS_recvfrom, 0, AT(2), CANCELLABLE},
    {SYS_readv, 0, AT(2), VECTOR | CANCELLABLE},
    {SYS_preadv, 0, AT(2), VECTOR | CANCELLABLE},
    {SYS_preadv2, 0, AT(2), VECTOR | CANCELLABLE},
    {SYS_recvmsg, 0, AT(2), MESSAGE | CANCELLABLE},
    {SYS_pwritev2, AT(2), 0, VECTOR | CANCELLABLE},
    {SYS_bind, AT(2), 0, PLAIN},
    {SYS_connect, AT(2), 0, CANCELLABLE},
    {SYS_faccessat, AT(2), 0, PLAIN},
    {SYS_readlinkat, AT(2), AT(3), PLAIN},
    {SYS_unlinkat, AT(2), 0, PLAIN},
    {SYS_renameat, AT(2) | AT(4), 0, PLAIN},
    {SYS_renameat2, AT(2) | AT(4), 0, PLAIN},
    {SYS_mkdirat, AT(2), 0, PLAIN},
    {SYS_rmdir, AT(1), 0, PLAIN},
    {SYS_creat, AT(1), 0, CANCELLABLE},
    {SYS_truncate, AT(1), 0, PLAIN},
    {SYS_statfs, AT(1), AT(2), PLAIN},
    {SYS_link, AT(1) | AT(2), 0, PLAIN},
    {SYS_linkat, AT(2) | AT(4), 0, PLAIN},
    {SYS_symlink, AT(1) | AT(2), 0, PLAIN},
    {SYS_symlinkat, AT(1) | AT(3), 0, PLAIN},
    {SYS_chmod, AT(1), 0, PLAIN},
    {SYS_fchmodat, AT(2), 0, PLAIN},
    {SYS_chown, AT(1), 0, PLAIN},
    {SYS_lchown, AT(1), 0, PLAIN},
    {SYS_fchownat, AT(2), 0, PLAIN},
    {SYS_utimensat, AT(2), 0, PLAIN},
};
_Static_assert(KW_COUNT(calls) <= KW_MAX_DIVERTED_SYSCALLS / 2, "the list's size");

void kw_add_watched_calls(struct kw_diversions *list, bool in_loader)
{
    bool audit = kw_granted(KW_GRANT_AUDIT);
    kw_each_domain (domain) {
        list->watching |= audit ? kw_holds_libraries(domain)
                                : domain->rule->kind == KW_KIND_PROTECT &&
                                      domain->rule->outside == KW_OUTSIDE_NO_ACCESS;
    }
    size_t count = audit ? KW_COUNT(calls) : WATCHED_IN_ENFORCE_MODE;
    for (size_t i = 0; list->watching && i < count; i++) {
        enum kw_site_need need =
            calls[i].traits & CANCELLABLE ? KW_SITE_CANCELLABLE : KW_SITE_WATCHED;
        kw_add_diversion(list, calls[i].number, in_loader ? KW_SITE_OPTIONAL : need);
    }
}

/* Returns whether the address is to blame. */
static bool blame(uintptr_t address, enum kw_cause cause, uintptr_t code)
{
    struct kw_violation violation = {.cause = cause, .address = address, .code = code};
    violation.domain = kw_owner_of(address, &violation.detail);
    if (!violation.domain || !kw_holds_libraries(violation.domain) ||
        violation.domain == kw_current_domain() || (cause == KW_CAUSE_READ && kw_readable(address)))
        return false;
    if (kw_tally)
        kw_tally->domains[violation.domain->number].failed_calls++;
    kw_forbid(&violation, EFAULT, "asked the kernel to %s 0x%lx in domain \"%s\" (%s)",
              cause == KW_CAUSE_READ ? "read" : "write", address, violation.domain->rule->name,
              violation.detail);
    return true;
}

/* The fault may be the program's own, so nothing that an argument leads to is sure to exist. */
static bool can_follow(const void *list, size_t size, uintptr_t code)
{
    uintptr_t start = (uintptr_t)list;
    return !blame(start, KW_CAUSE_READ, code) && kw_readable(start) &&
           kw_readable(start + size - 1);
}

static bool blame_vector(const struct iovec *parts, size_t count, enum kw_cause cause,
                         uintptr_t code)
{
    for (size_t i = 0; i < kw_min(count, UIO_MAXIOV); i++) {
        if (!can_follow(&parts[i], sizeof(*parts), code) ||
            (parts[i].iov_len && blame((uintptr_t)parts[i].iov_base, cause, code)))
            return true;
    }
    return false;
}

static bool blame_argument(const struct kw_syscall_frame *frame, const struct watched *call,
                           size_t i)
{
    enum kw_cause cause = call->written >> i & 1 ? KW_CAUSE_WRITE : KW_CAUSE_READ;
    const void *argument = (const void *)frame->arguments[i];
    const struct msghdr *message = argument;
    if (call->traits & VECTOR)
        return blame_vector(argument, (uint32_t)frame->arguments[2], cause, frame->resume);
    if (call->traits & MESSAGE)
        return !can_follow(message, sizeof(*message), frame->resume) ||
               blame_vector(message->msg_iov, message->msg_iovlen, cause, frame->resume);
    return blame((uintptr_t)argument, cause, frame->resume);
}

void kw_report_closed_buffer(const struct kw_syscall_frame *frame)
{
    for (const struct watched *call = calls; call < calls + KW_COUNT(calls); call++) {
        for (size_t i = 0; call->number == frame->number && i < KW_COUNT(frame->arguments); i++) {
            if ((call->read | call->written) >> i & 1 && blame_argument(frame, call, i))
                return;
        }
    }
}
