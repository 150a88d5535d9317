/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/environment.h"

#include "sdk/abi/grant.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

char **kw_arguments;
char **kw_environment;

const char *kw_getenv(char *const *environment, const char *name)
{
    for (; environment && *environment; environment++) {
        const char *rest = kw_after(*environment, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}

uintptr_t kw_auxv(unsigned long type)
{
    char **end = kw_environment;
    while (*end)
        end++;
    for (const Elf64_auxv_t *entry = (const void *)(end + 1); entry->a_type != AT_NULL; entry++) {
        if (entry->a_type == type)
            return entry->a_un.a_val;
    }
    return 0;
}

struct kw_file_id kw_file_id_at(long directory, const char *path, long flags)
{
    struct stat status = {0};
    kw_syscall(SYS_newfstatat, directory, path, &status, flags);
    return (struct kw_file_id){status.st_dev, status.st_ino};
}

bool kw_is_file(struct kw_file_id id, const char *path)
{
    struct kw_file_id other = kw_file_id_at(AT_FDCWD, path, 0);
    return id.inode && id.device == other.device && id.inode == other.inode;
}

bool kw_names_this_process(const char *variable)
{
    char pid[24];
    const char *named = kw_getenv(kw_environment, variable);
    kw_format(pid, sizeof(pid), "%lu", (unsigned long)kw_syscall(SYS_getpid));
    return named && kw_same(named, pid);
}

bool kw_was_launched(void)
{
    return kw_names_this_process(KW_ENV_PID);
}
