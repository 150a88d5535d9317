/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/exec.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/key_files.h"

#include <fcntl.h>

#define MONITOR_FILE "keywall-monitor.so"
/* A longer list is mapped: posix_spawn gives its child only a small stack. */
#define MOST_ON_STACK 256

enum { AUDIT, TUNABLES, CREDENTIALS, GRANT, PID, VARIABLES };

/* Each "NAME=value", or empty. LD_AUDIT's holds only the monitor's path. */
static char kept[VARIABLES][KW_PAGE / 2];
static const char *const names[VARIABLES] = {"LD_AUDIT", KW_ENV_TUNABLES, KW_ENV_CREDENTIALS,
                                             KW_ENV_GRANT, KW_ENV_PID};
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
    const struct kw_grant_domain *tls = kw_tls_domain_rule();
    const char *credentials = kw_getenv(kw_environment, KW_ENV_CREDENTIALS);
    if (tls && (tls->flags & KW_DOMAIN_PASSPHRASE) && credentials)
        keep(CREDENTIALS, credentials, strlen(credentials));
    for (size_t which = GRANT; which < VARIABLES && !kw_fixed.hooks; which++) {
        const char *value = kw_getenv(kw_environment, names[which]);
        if (value)
            keep(which, value, strlen(value));
    }
    if (!kw_fixed.hooks && kw_was_launched())
        launched_pid = kw_syscall(SYS_getpid);
}

const char *kw_monitor_path(void)
{
    return kept[AUDIT] + strlen(names[AUDIT]) + 1;
}

static bool stays_protected(struct kw_file_id program, bool in_child)
{
    const struct kw_grant_domain *tls = kw_asked(KW_GRANT_HELPERS) ? kw_tls_domain_rule() : NULL;
    return kw_granted(KW_GRANT_CHILDREN_INHERIT) ||
           (!in_child && launched_pid == kw_syscall(SYS_getpid)) ||
           kw_grant_names_program(program) || kw_is_file(program, "/proc/self/exe") ||
           (tls && kw_may_read_a_key(tls));
}

/* Asks the kernel only when the address is not on the page that it was last asked about. */
static bool can_read(const void *address, uintptr_t *known_page)
{
    uintptr_t page = kw_page_down((uintptr_t)address);
    if (!page || (page != *known_page && !kw_readable(page)))
        return false;
    *known_page = page;
    return true;
}

/* How many variables there are, or -EFAULT. */
static long count_variables(char *const *environment)
{
    uintptr_t list_page = 0;
    uintptr_t text_page = 0;
    long count = 0;
    for (; environment; count++) {
        const char *entry = (const char *)&environment[count];
        if (!can_read(entry, &list_page) || !can_read(entry + sizeof(char *) - 1, &list_page))
            return -EFAULT;
        const char *text = environment[count];
        if (!text)
            break;
        do {
            if (!can_read(text, &text_page))
                return -EFAULT;
        } while (*text++);
    }
    return count;
}

static size_t list_missing(char *const *environment, const char *missing[VARIABLES])
{
    size_t count = 0;
    struct kw_range path;
    for (size_t which = 0; which < VARIABLES; which++) {
        bool present = which == AUDIT ? find_monitors(environment, &path) > 0
                                      : kw_getenv(environment, names[which]) != NULL;
        if (!present && *kept[which])
            missing[count++] = kept[which];
    }
    return count;
}

long kw_exec_protected(const struct kw_execution *execution, char *const *environment)
{
    long count = count_variables(environment);
    if (kw_failed(count))
        return count;
    const char *missing[VARIABLES];
    size_t added = list_missing(environment, missing);
    if (!added || !stays_protected(execution->program, execution->in_child))
        return execution->run(execution->data, environment);

    size_t length = (size_t)count + added + 1;
    size_t mapped = length > MOST_ON_STACK ? length * sizeof(char *) : 0;
    long start = mapped ? kw_map_anonymous(mapped, PROT_READ | PROT_WRITE) : 0;
    if (kw_failed(start))
        return start;
    const char *on_stack[mapped ? 1 : length];
    const char **list = mapped ? (const char **)start : on_stack;
    /* The monitor goes first: the hooks let no other auditor load before it. */
    memcpy(list, missing, added * sizeof(*list));
    memcpy(list + added, environment, (size_t)count * sizeof(*list));
    list[length - 1] = NULL;
    long result = execution->run(execution->data, list);
    kw_unmap((struct kw_range){(uintptr_t)start, mapped});
    return result;
}

static long run_execve(const void *data, const void *environment)
{
    const long *a = data;
    return kw_syscall(SYS_execve, a[0], a[1], environment);
}

static long run_execveat(const void *data, const void *environment)
{
    const long *a = data;
    return kw_syscall(SYS_execveat, a[0], a[1], a[2], environment, a[4]);
}

long kw_exec(long number, const long arguments[6])
{
    bool at = number == SYS_execveat;
    struct kw_execution execution = {
        .program = kw_file_id_at(at ? arguments[0] : AT_FDCWD, (const char *)arguments[at],
                                 at ? arguments[4] : 0),
        .run = at ? run_execveat : run_execve,
        .data = arguments,
    };
    return kw_exec_protected(&execution, (char *const *)arguments[2 + at]);
}
