/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A server may open a file for each request, so the usual answer costs little more than a stat: the
 * file's device and inode are not among those that the patterns led to at the last look.
 */
#include "sdk/monitor/outside/spellings.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/pattern.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/outside/tls.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#define SLOTS (1UL << 16)
/* The monitor looks again once a second. With so few keys, also for each file that may be new. */
#define FEW_KEYS 32
#define SECOND 1000000000L

/* A hash of each file that was ever found. A stale one costs only a walk. */
static KW_PLAIN uint32_t *known;
static KW_PLAIN size_t known_count;
static KW_PLAIN long last_look; /* By the clock of the files' times. */
static KW_PLAIN unsigned next_recent;

static long nanoseconds(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec;
}

static uint32_t *slot_of(uint32_t *table, struct kw_file_id file, uint32_t *hash)
{
    uint64_t mixed = (file.inode ^ file.device << 40) * 0x9e3779b97f4a7c15UL;
    size_t at = mixed >> 48;
    *hash = (uint32_t)(mixed >> 16) | 1;
    while (table[at] && table[at] != *hash)
        at = (at + 1) % SLOTS;
    return &table[at];
}

static bool remember(const char *path, void *table)
{
    uint32_t hash = 0;
    struct kw_file_id file = kw_file_id_at(AT_FDCWD, path, 0);
    for (uint32_t *slot; file.inode && known_count < SLOTS / 2;) {
        uint32_t empty = 0;
        slot = slot_of(table, file, &hash);
        if (*slot == hash)
            break;
        if (__atomic_compare_exchange_n(slot, &empty, hash, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            __atomic_add_fetch(&known_count, 1, __ATOMIC_RELAXED);
    }
    return false;
}

static bool is_same_file(const char *path, void *file)
{
    return kw_is_file(*(const struct kw_file_id *)file, path);
}

static bool walk_one(struct kw_key_walk *walk, const char *pattern)
{
    walk->above_root = kw_tls_above_root(&kw_provider_link, pattern);
    return kw_walk_pattern(walk, pattern);
}

static bool walk_all(struct kw_key_walk *walk, bool (*visit)(const char *, void *), void *context)
{
    walk->visit = visit;
    walk->context = context;
    kw_each_pattern (pattern, &kw_provider_link.rule) {
        if (walk_one(walk, pattern))
            return true;
    }
    return *kw_provider_link.passphrase && walk_one(walk, kw_provider_link.passphrase);
}

/* NULL if there is no memory for it. */
static uint32_t *table_as_of(long changed, struct kw_key_walk *walk)
{
    uint32_t *table = __atomic_load_n(&known, __ATOMIC_ACQUIRE);
    if (!table) {
        long start = kw_map_anonymous(SLOTS * sizeof(*table), PROT_READ | PROT_WRITE);
        if (kw_failed(start))
            return NULL;
        if (__atomic_compare_exchange_n(&known, &table, (uint32_t *)start, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            table = (uint32_t *)start;
        else
            kw_unmap((struct kw_range){(uintptr_t)start, SLOTS * sizeof(*table)});
    }
    long last = __atomic_load_n(&last_look, __ATOMIC_ACQUIRE);
    struct timespec now = {0};
    kw_syscall(SYS_clock_gettime, CLOCK_REALTIME_COARSE, &now);
    if ((changed >= last && known_count <= FEW_KEYS) ||
        (unsigned long)(nanoseconds(now) - last) >= SECOND) {
        walk_all(walk, remember, table);
        __atomic_store_n(&last_look, nanoseconds(now), __ATOMIC_RELEASE);
    }
    return table;
}

void kw_forget_key_files(void)
{
    last_look = 0;
}

bool kw_real_path(long directory, const char *path, char *real, size_t size)
{
    char link[48];
    long file = kw_syscall(SYS_openat, directory, path, O_PATH | O_CLOEXEC);
    if (kw_failed(file))
        return false;
    kw_format(link, sizeof(link), "/proc/thread-self/fd/%lu", (unsigned long)file);
    long length = kw_syscall(SYS_readlinkat, AT_FDCWD, link, real, size);
    kw_syscall(SYS_close, file);
    if (kw_failed(length) || (size_t)length == size)
        return false;
    real[length] = '\0';
    return true;
}

static bool is_listed(const char *name)
{
    return kw_tls_lists(&kw_provider_link.rule, name) ||
           (*name && kw_same(name, kw_provider_link.passphrase));
}

/* As it stands, or as it was called before a chroot. */
static bool find_by_text(const char *path, struct kw_key_walk *walk)
{
    size_t root = strlen(kw_provider_link.root);
    bool listed = is_listed(path);
    if (!listed && (!root || *path != '/'))
        return false;
    root = listed ? 0 : root;
    memcpy(walk->name, kw_provider_link.root, root);
    kw_copy_text(walk->name + root, sizeof(walk->name) - root, path);
    return listed || is_listed(walk->name);
}

static bool has_listed_base_name(const char *path)
{
    kw_each_pattern (pattern, &kw_provider_link.rule) {
        if (kw_pattern_matches(kw_basename(pattern), kw_basename(path)))
            return true;
    }
    return false;
}

/* Where the patterns can't be expanded, the kernel's own name for the file may still match one. */
static bool find_by_real_path(long directory, const char *path, struct kw_key_walk *walk)
{
    return kw_real_path(directory, path, walk->name, sizeof(walk->name)) && is_listed(walk->name);
}

static void note_as_recent(long directory, const char *path)
{
    if ((int)directory != AT_FDCWD && *path != '/')
        return;
    unsigned at = __atomic_fetch_add(&next_recent, 1, __ATOMIC_RELAXED) % KW_TLS_RECENT_FILES;
    kw_copy_text(kw_provider_link.recent[at], sizeof(*kw_provider_link.recent), path);
}

bool kw_find_listed_name(long directory, const char *path, struct kw_key_walk *walk)
{
    static KW_PLAIN bool has_closed_directory;
    struct stat status = {0};
    long result = kw_syscall(SYS_newfstatat, directory, path, &status, AT_SYMLINK_NOFOLLOW);
    bool is_link = S_ISLNK(status.st_mode);
    if (is_link)
        result = kw_syscall(SYS_newfstatat, directory, path, &status, 0);
    if (result == -EFAULT || S_ISDIR(status.st_mode))
        return false;
    if (find_by_text(path, walk))
        return true;
    if (kw_failed(result) || !S_ISREG(status.st_mode) || status.st_size > (off_t)KW_TLS_MAX_FILE)
        return false;

    struct kw_file_id file = {status.st_dev, status.st_ino};
    uint32_t hash = 0;
    walk->met_closed_directory = false;
    /* A link or a directory on the way may have changed, and that leaves the file's times alone. */
    bool is_likely = is_link || has_listed_base_name(path);
    uint32_t *table = table_as_of(is_likely ? INT64_MAX : nanoseconds(status.st_ctim), walk);
    has_closed_directory |= walk->met_closed_directory;
    if ((!table || *slot_of(table, file, &hash)) && walk_all(walk, is_same_file, &file))
        return true;
    if (has_closed_directory && is_likely && find_by_real_path(directory, path, walk))
        return true;
    note_as_recent(directory, path);
    return false;
}
