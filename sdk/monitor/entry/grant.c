/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/entry/grant.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/entry/helpers.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

/* A task that has yet to enrol may map no file, so this reads it. */
static long read_whole(long file, size_t *size)
{
    struct stat status = {0};
    long result = kw_syscall(SYS_fstat, file, &status);
    if (kw_failed(result))
        return result;
    *size = kw_min((size_t)status.st_size, KW_GRANT_MAX_SIZE);
    struct kw_range copy = {0, kw_page_up(*size + sizeof(struct kw_grant))};
    result = kw_map_anonymous(copy.size, PROT_READ | PROT_WRITE);
    if (kw_failed(result))
        return result;
    copy.start = (uintptr_t)result;
    for (size_t done = 0; done < *size; done += (size_t)result) {
        result = kw_syscall(SYS_read, file, copy.start + done, *size - done);
        if (result <= 0)
            return result ? result : -EINVAL;
    }
    return (long)copy.start;
}

static struct kw_grant *load(const char *path, long file, uint64_t id)
{
    size_t size = 0;
    long result = kw_failed(file) ? file : read_whole(file, &size);
    if (kw_failed(result))
        kw_refuse("can't read the grant %s: %s", path, kw_error_text(result));
    kw_syscall(SYS_close, file);
    struct kw_grant *grant = (struct kw_grant *)result;
    const char *problem = kw_grant_problem(grant, size);
    if (!problem && id && grant->id != id)
        problem = "it is not the one that the hooks name";
    if (problem)
        kw_refuse("can't use the grant %s: %s", path, problem);
    kw_fixed.grant = grant;
    return grant;
}

static struct kw_range pages_of(const struct kw_grant *grant)
{
    return (struct kw_range){(uintptr_t)grant, kw_page_up(grant->size + sizeof(*grant))};
}

static void adopt(const struct kw_grant *grant)
{
    long result = kw_mprotect(pages_of(grant), PROT_READ);
    if (kw_failed(result))
        kw_refuse("can't protect the grant: %s", kw_error_text(result));
    kw_fixed.domain_count = grant->domain_count;
    for (uint8_t i = 0; i <= KW_MONITOR; i++) {
        kw_fixed.domains[i].number = i;
        kw_fixed.domains[i].rule = i < grant->domain_count ? &kw_grant_domains(grant)[i] : NULL;
    }
}

/* After an upgrade the running file has no name, and only the link's text still tells. */
static bool is_replaced_program(void)
{
    char link[KW_PAGE] = "";
    kw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", link, sizeof(link) - 1);
    const char *path = kw_strings_first(kw_fixed.grant->programs);
    for (size_t i = 0; i < kw_fixed.grant->programs.count; i++, path = kw_strings_next(path)) {
        const char *rest = kw_after(link, path);
        if (rest && kw_same(rest, " (deleted)"))
            return true;
    }
    return false;
}

static bool applies_without_hooks(void)
{
    const char *script = (const char *)kw_auxv(AT_EXECFN);
    return kw_was_launched() || kw_granted(KW_GRANT_CHILDREN_INHERIT) ||
           kw_grant_names_program(kw_file_id_at(AT_FDCWD, "/proc/self/exe", 0)) ||
           kw_grant_names_program(kw_file_id_at(AT_FDCWD, script, 0)) || is_replaced_program();
}

bool kw_grant_start_up(void)
{
    char published[sizeof(KW_GRANT_DIRECTORY KW_GRANT_SUFFIX) + 32];
    uint64_t id = 0;
    kw_fixed.hooks = kw_ask_hooks(KW_CALL_GRANT_ID, &id);
    const char *path = id ? published : kw_getenv(kw_environment, KW_ENV_GRANT);
    if (!path)
        return false;
    kw_format(published, sizeof(published), KW_GRANT_DIRECTORY "/%016lx" KW_GRANT_SUFFIX, id);
    struct kw_grant *grant =
        load(path, kw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), id);
    uint64_t facts = 0;
    if (id)
        kw_ask_hooks(KW_CALL_START_FACTS, &facts);
    kw_fixed.trusted_filters = facts & KW_STARTS_WITH_TRUSTED_FILTERS;
    bool matches = id ? !(facts & KW_STARTS_AS_HELPER) : applies_without_hooks();
    bool stays = matches || (kw_asked(KW_GRANT_HELPERS) && kw_become_helper(grant));
    if (stays)
        adopt(grant);
    else
        kw_unmap(pages_of(grant));
    return stays;
}
