/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The file starts with a lock and an undo log. The lock is a priority-inheriting futex, because the
 * kernel then knows its owner, and says when that has died. A robust list would do the same, but
 * it is libc's, and outside code could make the kernel hand over a lock that is still in use.
 */
#include "sdk/monitor/inside/strict/shared.h"

#include "sdk/include/keywall.h"
#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/strict_state.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/strict/api.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/strict.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/report/report.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/stat.h>

#define MAGIC 0x314445524148534bULL /* "KSHARED1" */
#define HEADER_SIZE (64UL << 10)

struct header {
    uint64_t magic;
    uint64_t pid_namespace; /* The lock holds a thread's id, which means nothing in another. */
    uint32_t lock;
    uint32_t log_size;
    /* For each save: the old bytes, padded to 8, and then a struct saved. */
    uint8_t log[];
};

struct saved {
    uint64_t offset;
    uint64_t size;
};

#define LOG_SIZE (HEADER_SIZE - sizeof(struct header))

static long must(const struct kw_domain *domain, const char *path, long result)
{
    if (kw_failed(result))
        kw_refuse("domain \"%s\" can't share %s: %s", domain->rule->name, path,
                  kw_error_text(result));
    return result;
}

/* The mapping keeps the file's flock, so whoever gets it alone knows that the futex is stale. */
static const char *join(struct header *header, long file)
{
    uint64_t pid_namespace = kw_file_id_at(AT_FDCWD, "/proc/self/ns/pid", 0).inode;
    if (header->magic && header->magic != MAGIC)
        return "it holds something else; start from a file of zeros";
    if (kw_syscall(SYS_flock, file, LOCK_EX | LOCK_NB) == 0) {
        header->magic = MAGIC;
        header->pid_namespace = pid_namespace;
        header->lock = 0;
    }
    if (kw_failed(kw_syscall(SYS_flock, file, LOCK_SH)))
        return "it can't be locked";
    return header->pid_namespace == pid_namespace ? NULL : "another PID namespace is using it";
}

struct kw_range kw_shared_attach(const struct kw_domain *domain, const char *path)
{
    struct stat status = {0};
    long file = must(domain, path, kw_syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC));
    must(domain, path, kw_syscall(SYS_fstat, file, &status));
    struct kw_range shared = {0, kw_page_down((size_t)status.st_size)};
    const char *problem = "it must be a regular file of over 64 KiB; make it with truncate -s 1M";
    if (S_ISREG(status.st_mode) && shared.size > HEADER_SIZE) {
        shared.start = (uintptr_t)must(
            domain, path, kw_syscall(SYS_mmap, 0, shared.size, PROT_NONE, MAP_SHARED, file));
        must(domain, path, kw_register_pages(shared, domain, kw_protected_library_name(domain)));
        must(domain, path, kw_domain_add_data(domain, shared));
        must(domain, path, kw_seal(shared));
        problem = join((struct header *)shared.start, file);
    }
    if (problem)
        kw_refuse("domain \"%s\" can't share %s: %s", domain->rule->name, path, problem);
    kw_syscall(SYS_close, file);
    return shared;
}

static struct kw_range data_of(struct kw_range shared)
{
    return kw_between(shared.start + HEADER_SIZE, kw_end(shared));
}

static void lock(const struct kw_domain *domain, uint32_t *word)
{
    uint32_t self = (uint32_t)kw_syscall(SYS_gettid);
    for (;;) {
        uint32_t seen = __sync_val_compare_and_swap(word, 0, self);
        long result = seen ? kw_syscall(SYS_futex, word, FUTEX_LOCK_PI) : 0;
        /* After EDEADLK, the dead owner had the id that this thread has now. */
        if (result == 0 || result == -EDEADLK)
            return;
        /* The kernel may have judged a later owner than "seen", so it is asked again. */
        uint32_t owner = seen & FUTEX_TID_MASK;
        uint32_t probe = owner;
        if (result == -ESRCH && kw_syscall(SYS_futex, &probe, FUTEX_TRYLOCK_PI) == -ESRCH &&
            __sync_bool_compare_and_swap(word, seen | FUTEX_WAITERS, self))
            return;
        if (result != -ESRCH && result != -EAGAIN && result != -EINTR && result != -EINVAL)
            kw_crash("domain \"%s\" can't lock its shared memory: %s", domain->rule->name,
                     kw_error_text(result));
        kw_syscall(SYS_sched_yield);
    }
}

static size_t padded(size_t size)
{
    return (size + 7) & ~7UL;
}

/* Newest first. Dying here is harmless, since the next transaction starts over. */
static void roll_back(const struct kw_domain *domain, struct header *header, struct kw_range data)
{
    for (size_t end = header->log_size; end;) {
        struct saved saved = {0, SIZE_MAX};
        if (end <= LOG_SIZE && end >= sizeof(saved)) {
            end -= sizeof(saved);
            memcpy(&saved, header->log + end, sizeof(saved));
        }
        if (saved.size > end || padded(saved.size) > end || saved.offset > data.size ||
            saved.size > data.size - saved.offset)
            kw_crash("the shared file of domain \"%s\" is damaged", domain->rule->name);
        end -= padded(saved.size);
        memcpy((void *)(data.start + saved.offset), header->log + end, saved.size);
    }
    __atomic_store_n(&header->log_size, 0, __ATOMIC_RELEASE);
}

void *kw_shared_begin(size_t *size)
{
    const struct kw_domain *domain = kw_self();
    struct kw_strict_slot *slot = kw_own_slot();
    struct kw_range shared = kw_stricts[domain->number].shared;
    struct header *header = (struct header *)shared.start;
    if (!header)
        return NULL;
    if (slot->in_transaction)
        kw_gate_fault(domain, "began a shared transaction before the last was committed");
    /* A handler could fork, or never return. With this mask, the monitor runs none for SIGSEGV. */
    slot->signal_mask = kw_block_signals();
    lock(domain, &header->lock);
    slot->in_transaction = true;
    roll_back(domain, header, data_of(shared));
    if (size)
        *size = data_of(shared).size;
    return (void *)data_of(shared).start;
}

static struct kw_range in_transaction(void)
{
    const struct kw_domain *domain = kw_self();
    if (!kw_own_slot()->in_transaction)
        kw_gate_fault(domain, "used shared memory without kw_shared_begin");
    return kw_stricts[domain->number].shared;
}

int kw_shared_save(const void *shared, size_t size)
{
    struct kw_range all = in_transaction();
    struct header *header = (struct header *)all.start;
    struct kw_range data = data_of(all);
    struct saved saved = {(uintptr_t)shared - data.start, size};
    if (saved.offset > data.size || size > data.size - saved.offset)
        return KW_ERROR_BUFFER;
    size_t end = header->log_size + padded(size) + sizeof(saved);
    if (end > LOG_SIZE)
        return KW_ERROR_NO_MEMORY;
    memcpy(header->log + header->log_size, shared, size);
    memcpy(header->log + end - sizeof(saved), &saved, sizeof(saved));
    __atomic_store_n(&header->log_size, (uint32_t)end, __ATOMIC_RELEASE);
    return KW_OK;
}

void kw_shared_commit(void)
{
    struct header *header = (struct header *)in_transaction().start;
    struct kw_strict_slot *slot = kw_own_slot();
    size_t logged = header->log_size;
    __atomic_store_n(&header->log_size, 0, __ATOMIC_SEQ_CST);
    memset(header->log, 0, logged);
    slot->in_transaction = false;
    uint32_t self = __atomic_load_n(&header->lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK;
    if (!__sync_bool_compare_and_swap(&header->lock, self, 0))
        kw_syscall(SYS_futex, &header->lock, FUTEX_UNLOCK_PI);
    kw_restore_signals(slot->signal_mask);
}
