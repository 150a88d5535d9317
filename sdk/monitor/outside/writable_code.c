/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/writable_code.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/outside/range_set.h"
#include "sdk/monitor/report/report.h"

#include <linux/futex.h>

#define GET_MDWE 66 /* From Linux 6.3. */
/* No more threads than this can have faulted on one page at once. */
#define MOST_LATECOMERS 4096

static KW_PLAIN struct kw_range_set served;
/* Generated code that may have been replaced by a frozen copy, whatever its rights are now. */
static KW_PLAIN struct kw_range_set copied;
/* The id of the process that holds it, so that a fork leaves it free. */
static KW_PLAIN long holder;

static void acquire(void)
{
    long process = kw_syscall(SYS_getpid);
    while (__atomic_exchange_n(&holder, process, __ATOMIC_ACQUIRE) == process)
        kw_syscall(SYS_sched_yield);
}

static void release(void)
{
    __atomic_store_n(&holder, 0, __ATOMIC_RELEASE);
}

static struct kw_member *served_in(struct kw_range range)
{
    return kw_member_in(&served, range);
}

bool kw_has_writable_code(struct kw_range range)
{
    return served_in(range);
}

static bool check_room(bool has_room)
{
    if (!has_room)
        kw_warn("has more than %lu separate ranges of writable code",
                (unsigned long)KW_MAX_MEMBERS);
    return has_room;
}

void kw_forget_writable_code(struct kw_range range, bool unmapped)
{
    if (!served_in(range) && !(unmapped && kw_member_in(&copied, range)))
        return;
    uint64_t mask = kw_block_signals();
    acquire();
    check_room(kw_remove_range(&served, range));
    if (unmapped)
        kw_remove_range(&copied, range);
    release();
    kw_restore_signals(mask);
}

void kw_note_generated_code(struct kw_range range)
{
    uint64_t mask = kw_block_signals();
    acquire();
    kw_add_range(&copied, range);
    release();
    kw_restore_signals(mask);
}

long kw_discard_writable_code(struct kw_range range)
{
    for (uintptr_t at = range.start; at < kw_end(range); at += KW_PAGE) {
        const struct kw_member *member = served_in((struct kw_range){at, 1});
        size_t size = member ? kw_min(member->end, kw_end(range)) - at : KW_PAGE;
        long result = member ? kw_syscall(SYS_mmap, at, size, PROT_READ | PROT_WRITE,
                                          KW_RESERVED | MAP_FIXED, -1)
                             : kw_syscall(SYS_madvise, at, size, MADV_DONTNEED);
        if (kw_failed(result))
            return result;
        at += size - KW_PAGE;
    }
    return 0;
}

/* MemoryDenyWriteExecute is a filter or a prctl. An empty range passes no hook of the kernel's. */
static long refusal_by_the_unit(void)
{
    if (kw_syscall(SYS_prctl, GET_MDWE) > 0)
        return -EACCES;
    return kw_mprotect((struct kw_range){0}, PROT_READ | PROT_WRITE | PROT_EXEC);
}

/* A turned page is a copy, which nobody else would see. Only private, anonymous pages take this. */
static bool is_anonymous(struct kw_range range)
{
    bool taken = kw_syscall(SYS_madvise, range.start, range.size, MADV_WIPEONFORK) != -EINVAL;
    kw_syscall(SYS_madvise, range.start, range.size, MADV_KEEPONFORK);
    return taken;
}

static bool is_own_memory(struct kw_range range)
{
    for (uintptr_t at = range.start; at < kw_end(range);) {
        struct kw_range rest = kw_between(at, kw_end(range));
        const struct kw_member *member;
        while ((member = kw_member_in(&copied, rest)) && member->start > at)
            rest = kw_between(at, member->start);
        if (!member && !is_anonymous(rest))
            return false;
        at = member ? member->end : kw_end(rest);
    }
    return true;
}

long kw_serve_writable_code(const struct kw_syscall_frame *frame)
{
    const long *a = frame->arguments;
    struct kw_range range = {(uintptr_t)a[0], kw_page_up((size_t)a[1])};
    bool mapping = frame->number == SYS_mmap;
    if (mapping ? (a[3] & (MAP_TYPE | MAP_ANONYMOUS)) != (MAP_PRIVATE | MAP_ANONYMOUS)
                : range.start % KW_PAGE == 0 && !is_own_memory(range))
        return KW_NOT_INSPECTABLE;
    long result = refusal_by_the_unit();
    if (kw_failed(result))
        return result;
    uint64_t mask = kw_block_signals();
    acquire();
    result =
        kw_syscall(frame->number, a[0], a[1], (a[2] & ~PROT_EXEC) | PROT_READ, a[3], a[4], a[5]);
    range.start = mapping ? (uintptr_t)result : range.start;
    if (!kw_failed(result) && range.size &&
        !check_room(kw_add_range(&copied, range) && kw_add_range(&served, range))) {
        kw_unmap(mapping ? range : (struct kw_range){0});
        result = -ENOMEM;
    }
    release();
    kw_restore_signals(mask);
    return result;
}

/* The kernel adds 0 to the page's first word, atomically. */
static bool is_writable(uintptr_t page)
{
    uint32_t unused = 0;
    return kw_syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                      FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) != -EFAULT;
}

/* Inspection closes the page briefly. If each thread that met that began anew, none would end. */
static long make_executable(struct kw_range page)
{
    static KW_PLAIN unsigned latecomers;
    if (!is_writable(page.start) && ++latecomers <= MOST_LATECOMERS)
        return 0;
    latecomers = 0;
    return kw_monitor(protect_code, .address = page.start, .size = page.size,
                      .protection = PROT_READ | PROT_EXEC);
}

/* An instruction that has made a page writable, and then can't be fetched from it, never ends. */
static void check_progress(const siginfo_t *info, uintptr_t code, bool fetched)
{
    static KW_PLAIN uintptr_t writer;
    static KW_PLAIN uintptr_t written;
    uintptr_t page = kw_page_down((uintptr_t)info->si_addr);
    struct kw_violation violation = {
        .cause = KW_CAUSE_WRITABLE_CODE, .address = (uintptr_t)info->si_addr, .code = code};
    if (fetched ? code && code == writer && page == written : info->si_errno)
        kw_fault(&violation,
                 "has code that writes to its own page, at 0x%lx (allow it with "
                 "unsafe: [writable-code])",
                 violation.address);
    writer = fetched ? 0 : code;
    written = page;
}

void kw_turn_page(int signal, const siginfo_t *info, const ucontext_t *context)
{
    (void)signal;
    struct kw_range page = {kw_page_down((uintptr_t)info->si_addr), KW_PAGE};
    bool fetched = context->uc_mcontext.gregs[REG_ERR] & KW_FAULT_FETCH;
    acquire();
    check_progress(info, (uintptr_t)context->uc_mcontext.gregs[REG_RIP], fetched);
    long result = !served_in(page) ? 0
                  : fetched        ? make_executable(page)
                                   : kw_mprotect(page, PROT_READ | PROT_WRITE);
    release();
    if (kw_failed(result))
        kw_crash("can't %s its generated code at 0x%lx: %s", fetched ? "run" : "change", page.start,
                 kw_error_text(result));
}
