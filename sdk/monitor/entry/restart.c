/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/entry/restart.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/string.h"

#include <elf.h>
#include <fcntl.h>

/* The process takes its name from the path. A script's would add the interpreter's words again. */
static const char *own_path(void)
{
    struct kw_file_id self = kw_file_id_at(AT_FDCWD, "/proc/self/exe", 0);
    const char *executed = (const char *)kw_auxv(AT_EXECFN);
    if (!self.inode || kw_is_file(self, executed))
        return executed;
    return kw_arguments[0] && kw_is_file(self, kw_arguments[0]) ? kw_arguments[0]
                                                                : "/proc/self/exe";
}

long kw_start_again(const char *prefix, const char *setting)
{
    size_t count = 0;
    while (kw_environment[count])
        count++;
    const char *environment[count + 2];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!kw_after(kw_environment[i], prefix))
            environment[kept++] = kw_environment[i];
    }
    environment[kept++] = setting;
    environment[kept] = NULL;
    return kw_syscall(SYS_execve, own_path(), kw_arguments, environment);
}
