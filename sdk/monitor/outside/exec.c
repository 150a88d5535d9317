/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/exec.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"

#include <fcntl.h>

#define MONITOR_FILE "keywall-monitor.so"

enum { AUDIT, TUNABLES, GRANT, PID, VARIABLES };

/* Each "NAME=value", or empty. LD_AUDIT's holds only the monitor's path. */
static char kept[VARIABLES][KW_PAGE / 2];
static const char *const names[VARIABLES] = {"LD_AUDIT", KW_ENV_TUNABLES, KW_ENV_GRANT, KW_ENV_PID};
static long launched_pid;

static void keep(size_t which, const char *value, size_t length)
{
    size_t name = kw_format(kept[which], sizeof(kept[which]), "%s=", names[which]);
    if (length >= sizeof(kept[which]) - name)
        kw_refuse("%s is too long", names[which]);
    memcpy(kept[which] + name, value, length);
}

/* How often LD_AUDIT names a monitor. ld.so honours every copy of the variable. */
static size_t find_monitors(char *const *environment, struct kw_range *last)
{
    size_t count = 0;
    for (; environment && *environment; environment++) {
        const char *start = kw_after(*environment, "LD_AUDIT=");
        for (const char *at = start; at && *at; at++) {
            const char *rest = kw_after(at, MONITOR_FILE);
            if (*at == ':')
                start = at + 1;
            if (rest && (*rest == ':' || !*rest)) {
                *last = kw_between((uintptr_t)start, (uintptr_t)rest);
                count++;
            }
        }
    }
    return count;
}

void kw_exec_start_up(void)
{
    struct kw_range path = {0};
    if (find_monitors(kw_environment, &path) != 1)
        kw_refuse("LD_AUDIT must name " MONITOR_FILE " exactly once");
    keep(AUDIT, (const char *)path.start, path.size);
    keep(TUNABLES, KW_STATIC_TLS_TUNABLE, strlen(KW_STATIC_TLS_TUNABLE));
    for (size_t which = GRANT; which < VARIABLES && !kw_fixed.hooks; which++) {
        const char *value = kw_getenv(kw_environment, names[which]);
        if (value)
            keep(which, value, strlen(value));
    }
    if (!kw_fixed.hooks && kw_was_launched())
        launched_pid = kw_syscall(SYS_getpid);
}

static bool stays_protected(struct kw_file_id program)
{
    return kw_granted(KW_GRANT_CHILDREN_INHERIT) || launched_pid == kw_syscall(SYS_getpid) ||
           kw_grant_names_program(program) || kw_is_file(program, "/proc/self/exe");
}

long kw_exec(long number, const long arguments[6])
{
    long changed[6];
    memcpy(changed, arguments, sizeof(changed));
    bool at = number == SYS_execveat;
    char *const *environment = (char *const *)arguments[2 + at];
    struct kw_file_id program = kw_file_id_at(at ? arguments[0] : AT_FDCWD,
                                              (const char *)arguments[at], at ? arguments[4] : 0);
    const char *missing[VARIABLES];
    size_t added = 0;
    struct kw_range path;
    for (size_t which = 0; which < VARIABLES; which++) {
        bool present = which == AUDIT ? find_monitors(environment, &path) > 0
                                      : kw_getenv(environment, names[which]) != NULL;
        if (!present && *kept[which])
            missing[added++] = kept[which];
    }
    if (added && !stays_protected(program))
        added = 0;

    size_t count = 0;
    while (added && environment && environment[count])
        count++;
    const char *list[count + added + 1];
    if (added) {
        memcpy(list, environment, count * sizeof(*list));
        memcpy(list + count, missing, added * sizeof(*list));
        list[count + added] = NULL;
        changed[2 + at] = (long)list;
    }
    return kw_syscall(number, changed[0], changed[1], changed[2], changed[3], changed[4]);
}
