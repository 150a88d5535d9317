/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/key_files.h"

#include "sdk/monitor/base/pattern.h"
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/base/string.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

/* Each wildcard takes a buffer of the stack, which may be a small one. */
#define MAX_WILD_NAMES 8

static bool walk_from(struct kw_key_walk *walk, size_t length, const char *rest, unsigned depth);

/* "name" holds a directory and its slash, and "wanted" is a name with a wildcard. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool walk_directory(struct kw_key_walk *walk, size_t length, const char *wanted,
                           const char *rest, unsigned depth)
{
    _Alignas(struct dirent64) char entries[512] = {0};
    const char *path = walk->name + walk->above_root;
    long directory = kw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory == -EACCES && kw_syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0)
        walk->met_closed_directory = true;
    if (kw_failed(directory))
        return false;
    bool ended = false;
    for (long size;
         !ended && (size = kw_syscall(SYS_getdents64, directory, entries, sizeof(entries))) > 0;) {
        for (long at = 0; !ended && at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            size_t end = length + strlen(entry->d_name);
            at += entry->d_reclen;
            if (end >= sizeof(walk->name) || !kw_pattern_matches(wanted, entry->d_name))
                continue;
            memcpy(walk->name + length, entry->d_name, end - length);
            ended = walk_from(walk, end, rest, depth + 1);
        }
    }
    kw_syscall(SYS_close, directory);
    return ended;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool walk_from(struct kw_key_walk *walk, size_t length, const char *rest, unsigned depth)
{
    size_t plain = 0; /* Up to the name with the first wildcard. */
    size_t end = 0;
    for (; rest[end] && rest[end] != '*' && rest[end] != '?'; end++)
        plain = rest[end] == '/' ? end + 1 : plain;
    plain = rest[end] ? plain : end;
    if (length + plain >= sizeof(walk->name))
        return false;
    memcpy(walk->name + length, rest, plain);
    walk->name[length + plain] = '\0';
    if (!rest[plain])
        return walk->visit(walk->name + walk->above_root, walk->context);

    char wanted[NAME_MAX + 1];
    while (rest[end] && rest[end] != '/')
        end++;
    kw_copy_text(wanted, kw_min(sizeof(wanted), end - plain + 1), rest + plain);
    return depth < MAX_WILD_NAMES &&
           walk_directory(walk, length + plain, wanted, rest + end, depth);
}

bool kw_walk_pattern(struct kw_key_walk *walk, const char *pattern)
{
    return walk_from(walk, 0, pattern, 0);
}

static bool is_readable(const char *path, void *context)
{
    (void)context;
    return kw_syscall(SYS_faccessat, AT_FDCWD, path, R_OK) == 0;
}

bool kw_may_read_a_key(const struct kw_grant_domain *domain)
{
    if (kw_syscall(SYS_geteuid) == 0)
        return true;
    struct kw_tls_rule rule = kw_tls_rule_of(kw_fixed.grant, domain);
    struct kw_key_walk walk = {.visit = is_readable};
    kw_each_pattern (pattern, &rule) {
        if (kw_walk_pattern(&walk, pattern) || walk.met_closed_directory)
            return true;
    }
    return false;
}
