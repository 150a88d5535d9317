/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/paths.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/pattern.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/outside/confined/descriptors.h"
#include "sdk/monitor/outside/confined/lending.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/report/report.h"

#define RECENT_PATHS 64

/* What glibc reads for itself. */
static const char *const libcs_files[] = {
    "/dev/urandom",
    "/etc/locale.alias",
    "/etc/localtime",
    "/proc/sys/vm/overcommit_memory",
    "/sys/devices/system/cpu/online",
    "/sys/devices/system/cpu/possible",
    "/usr/lib/*/gconv/",
    "/usr/lib/locale/",
    "/usr/lib64/gconv/",
    "/usr/share/locale/",
    "/usr/share/zoneinfo/",
};

struct kept {
    struct kept *next;
    size_t number;
    int descriptor;
    bool is_written;
    char path[];
};

static KW_PLAIN struct kept *kept_paths[KW_MAX_DOMAINS];
static KW_PLAIN size_t kept_counts[KW_MAX_DOMAINS];
static KW_PLAIN struct kw_lock lock;

bool kw_spell_out(char spelt[KW_PAGE], const char *path)
{
    long length = *path == '/' ? 1 : kw_syscall(SYS_getcwd, spelt, KW_PAGE);
    if (kw_failed(length))
        return false;
    size_t end = length > 2 ? (size_t)length - 1 : 0;
    while (*path) {
        size_t size = 0;
        while (path[size] && path[size] != '/')
            size++;
        if (end + size + 2 > KW_PAGE)
            return false;
        if (size && (size > 1 || *path != '.')) {
            spelt[end] = '/';
            memcpy(spelt + end + 1, path, size);
            end += size + 1;
        }
        path += size + (path[size] == '/');
    }
    kw_copy_text(spelt + end, 2, end ? "" : "/");
    return true;
}

static unsigned digit_of(char digit)
{
    return (digit <= '9' ? (unsigned)digit - '0' : ((unsigned)digit | ' ') - 'a' + 10) % 16;
}

/* SQLite and libxml2 take "file:" URIs for paths. */
static bool spell_lent(char spelt[KW_PAGE], const char *lent)
{
    char path[KW_PAGE];
    const char *rest = kw_after(lent, "file:");
    size_t length = 0;
    if (!rest)
        return *lent && kw_spell_out(spelt, lent);
    rest = kw_after(rest, "//localhost/") ? rest + strlen("//localhost") : rest;
    for (; *rest && *rest != '?' && *rest != '#' && length < sizeof(path) - 1; rest++) {
        bool is_escape = *rest == '%' && rest[1] && rest[2];
        path[length++] =
            (char)(is_escape ? digit_of(rest[1]) << 4 | digit_of(rest[2]) : (uint8_t)*rest);
        rest += is_escape ? 2 : 0;
    }
    path[length] = '\0';
    return length && kw_spell_out(spelt, path);
}

static bool is_above(const char *folder, const char *path)
{
    const char *rest = kw_after(path, folder);
    return rest && (*rest == '/' || !folder[1]);
}

static struct kw_rules own_rules(const struct kw_domain *domain)
{
    const struct kw_function *always = kw_profile_find(domain, "");
    return always ? always->rules : (struct kw_rules){0};
}

static bool is_or_extends(const struct kw_domain *domain, const char *lent, const char *path)
{
    const char *rest = kw_after(path, lent);
    struct kw_rules rules = own_rules(domain);
    kw_each_rule (rule, domain, rules) {
        const struct kw_detail *detail = kw_detail_of(domain, rule);
        if (rest && (detail->flags & KW_DETAIL_SUFFIX) &&
            kw_same(rest, kw_profile_text(domain, detail->name)))
            return true;
    }
    return rest && !*rest;
}

/* A folder can be opened only to sync it: no rule lets the library list it, or open by it. */
static bool covers(const struct kw_domain *domain, const char *lent, bool is_written,
                   const char *path, enum kw_use use)
{
    if (is_above(path, lent))
        return use == KW_USE_LOOK || (use == KW_USE_READ && is_written);
    return (use != KW_USE_CHANGE || is_written) && is_or_extends(domain, lent, path);
}

/* A library may follow the links itself. The file need not be there yet. */
static bool resolve(char real[KW_PAGE], char lent[KW_PAGE])
{
    if (kw_libc.realpath(lent, real))
        return true;
    char *name = (char *)kw_basename(lent);
    name[-1] = '\0';
    bool is_found = kw_libc.realpath(*lent ? lent : "/", real);
    name[-1] = '/';
    size_t length = is_found && real[1] ? strlen(real) : 0;
    kw_copy_text(real + length, KW_PAGE - length, name - 1);
    return is_found;
}

static bool lent_covers(const struct kw_domain *domain, char lent[KW_PAGE], bool is_written,
                        const char *path, enum kw_use use, bool follows_links)
{
    char real[KW_PAGE];
    if (follows_links)
        return resolve(real, lent) && covers(domain, real, is_written, path, use);
    return covers(domain, lent, is_written, path, use);
}

static void free_all(struct kept *list)
{
    for (struct kept *next; list; list = next) {
        next = list->next;
        kw_libc.free(list);
    }
}

void kw_forget_paths(const struct kw_domain *domain)
{
    uint64_t mask = kw_lock(&lock);
    struct kept *all = kept_paths[domain->number];
    kept_paths[domain->number] = NULL;
    kw_unlock(&lock, mask);
    free_all(all);
}

void kw_keep_path(const struct kw_domain *domain, const char *path, uint32_t flags)
{
    char spelt[KW_PAGE];
    if (!spell_lent(spelt, path))
        return;
    struct kept *added = kw_libc.realloc(NULL, sizeof(*added) + strlen(spelt) + 1);
    if (!added)
        kw_crash("no memory for a call into domain \"%s\"", domain->rule->name);
    uint64_t mask = kw_lock(&lock);
    struct kept **link = &kept_paths[domain->number], *old = NULL;
    *added = (struct kept){*link, ++kept_counts[domain->number], -1, flags & KW_DETAIL_WRITTEN};
    memcpy(added->path, spelt, strlen(spelt) + 1);
    for (*link = added; *link;) {
        struct kept *one = *link;
        if (added->number - one->number <= RECENT_PATHS ||
            kw_has_descriptor(domain, one->descriptor)) {
            link = &one->next;
            continue;
        }
        *link = one->next;
        one->next = old;
        old = one;
    }
    kw_unlock(&lock, mask);
    free_all(old);
}

void kw_path_opened(const struct kw_domain *domain, const char *path, int descriptor)
{
    char real[KW_PAGE];
    if (!kept_paths[domain->number])
        return;
    uint64_t mask = kw_lock(&lock);
    struct kept *found = NULL;
    for (struct kept *one = kept_paths[domain->number]; one; one = one->next) {
        one->descriptor = one->descriptor == descriptor ? -1 : one->descriptor;
        found = !found && kw_same(one->path, path) ? one : found;
    }
    /* A library that follows the links itself does so in the call that lends the path. */
    struct kept *latest = kept_paths[domain->number];
    if (!found && latest->descriptor < 0 && resolve(real, latest->path) && kw_same(real, path))
        found = latest;
    if (found)
        found->descriptor = descriptor;
    kw_unlock(&lock, mask);
}

static bool is_lent(const struct kw_crossing *crossing, const char *path, enum kw_use use,
                    bool follows_links)
{
    const struct kw_domain *domain = crossing->domain;
    char lent[KW_PAGE];
    for (; crossing; crossing = crossing->outer) {
        if (crossing->domain != domain || !crossing->lending)
            continue;
        kw_each_item (item, crossing->lending) {
            if (item->rule->kind == KW_RULE_PATH && spell_lent(lent, (const char *)item->start) &&
                lent_covers(domain, lent,
                            kw_detail_of(domain, item->rule)->flags & KW_DETAIL_WRITTEN, path, use,
                            follows_links))
                return true;
        }
    }
    if (!kept_paths[domain->number])
        return false;
    uint64_t mask = kw_lock(&lock);
    struct kept *one = kept_paths[domain->number];
    while (one && !lent_covers(domain, one->path, one->is_written, path, use, follows_links))
        one = one->next;
    kw_unlock(&lock, mask);
    return one;
}

static bool matches(const char *pattern, const char *path, enum kw_use use)
{
    char start[KW_PAGE];
    const char *home = kw_generation ? kw_getenv(*kw_libc.environment, "HOME") : NULL;
    if (*pattern == '~' && (!home || !(path = kw_after(path, home))))
        return false;
    pattern += *pattern == '~';
    if (use == KW_USE_LOOK && *path && is_above(path, pattern))
        return true;
    if (!*pattern || pattern[strlen(pattern) - 1] != '/')
        return kw_pattern_matches(pattern, path);
    bool is_below = false;
    for (size_t end = 0; path[end]; end++) {
        start[end] = path[end];
        start[end + 1] = '\0';
        if (path[end] == '/' && is_below &&
            (kw_after(path + end, "/../") || kw_same(path + end, "/..")))
            return false;
        is_below |= path[end] == '/' && kw_pattern_matches(pattern, start);
    }
    return is_below;
}

bool kw_may_use_path(const struct kw_crossing *crossing, const char *path, enum kw_use use)
{
    const struct kw_domain *domain = crossing->domain;
    if (is_lent(crossing, path, use, false))
        return true;
    for (size_t i = 0; use != KW_USE_CHANGE && i < KW_COUNT(libcs_files); i++) {
        if (matches(libcs_files[i], path, use))
            return true;
    }
    struct kw_rules rules = own_rules(domain);
    kw_each_rule (rule, domain, rules) {
        const struct kw_detail *detail = kw_detail_of(domain, rule);
        if (rule->kind == KW_RULE_PATH && !(detail->flags & KW_DETAIL_SUFFIX) &&
            (use != KW_USE_CHANGE || (detail->flags & KW_DETAIL_WRITTEN)) &&
            matches(kw_profile_text(domain, detail->name), path, use))
            return true;
    }
    return is_lent(crossing, path, use, true);
}
