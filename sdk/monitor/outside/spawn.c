/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/spawn.h"

#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/spawn.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/runtimes.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/actions.h"
#include "sdk/monitor/outside/exec.h"
#include "sdk/monitor/report/tally.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>

#define LEFT_TO_LIBC 0 /* No child has that id. */
#define SCRIPTED_FLAGS                                                                             \
    (POSIX_SPAWN_SETSID | POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | \
     POSIX_SPAWN_USEVFORK)

/* glibc's struct __spawn_action, which its headers leave incomplete. */
struct action {
    enum { CLOSE, DUP2, OPEN, CHDIR, FCHDIR, CLOSEFROM } kind;
    union {
        struct {
            int descriptor;
            int copy; /* For DUP2. The rest are for OPEN. */
            const char *path;
            int flags;
            unsigned mode;
        };
        const char *directory;
    };
};

struct plan {
    struct kw_script script;
    size_t length; /* May pass the script's end. */
    bool opens;
    bool moves;
    const char *path;
    char *const *arguments;
    uint64_t mask;
};

static void add(struct plan *plan, struct kw_script_call call)
{
    if (plan->length < KW_MAX_SCRIPT_CALLS)
        plan->script.calls[plan->length] = call;
    plan->length++;
}

#define ADD(plan, name, ...)                                                                       \
    add(plan, (struct kw_script_call){.number = SYS_##name, .arguments = {__VA_ARGS__}})

static bool add_action(struct plan *plan, const struct action *action)
{
    int descriptor = action->descriptor;
    if (action->kind == CLOSE || action->kind == OPEN)
        add(plan, (struct kw_script_call){SYS_close, .may_fail = true, .arguments = {descriptor}});
    switch (action->kind) {
    case CLOSE:
        return true;
    case DUP2:
        if (action->copy == descriptor)
            ADD(plan, fcntl, descriptor, F_SETFD, 0);
        else
            ADD(plan, dup2, descriptor, action->copy);
        return true;
    case OPEN:
        add(plan, (struct kw_script_call){
                      SYS_openat, .descriptor = descriptor,
                      .arguments = {AT_FDCWD, (long)action->path, action->flags, action->mode}});
        return plan->opens = true;
    case CHDIR:
        ADD(plan, chdir, (long)action->directory);
        return plan->moves = true;
    case FCHDIR:
        ADD(plan, fchdir, descriptor);
        return plan->moves = true;
    case CLOSEFROM:
        ADD(plan, close_range, descriptor, ~0U, 0);
        return kw_syscall(SYS_close_range, ~0U, ~0U, 0) == 0;
    }
    return false;
}

static uint64_t ignored_signals(void)
{
    uint64_t ignored = 0;
    for (int signal = 1; signal <= KW_SIGNALS; signal++) {
        struct kw_action action = {0};
        kw_sigaction(signal, NULL, &action, sizeof(action.mask));
        ignored |= action.handler == (uintptr_t)SIG_IGN ? KW_SIGNAL_BIT(signal) : 0;
    }
    return ignored;
}

static long run(const void *data, const void *environment)
{
    struct plan *plan = (struct plan *)data;
    struct kw_script *script = &plan->script;
    ADD(plan, rt_sigprocmask, SIG_SETMASK, (long)&plan->mask, 0, sizeof(plan->mask));
    ADD(plan, execve, (long)plan->path, (long)plan->arguments, (long)environment);
    if (plan->length > KW_MAX_SCRIPT_CALLS)
        return LEFT_TO_LIBC;
    script->shares_memory = true;
    long child = kw_monitor(spawn, .script = (uintptr_t)script);
    if (kw_failed(child))
        return LEFT_TO_LIBC;
    while (KW_ONCE(script->shares_memory))
        kw_syscall(SYS_futex, &script->shares_memory, FUTEX_WAIT, true);
    while (script->error && kw_syscall(SYS_wait4, child) == -EINTR)
        continue;
    return script->error ? script->error : child;
}

/* The file that is executed must be the one that the parent sees under that name. */
static bool is_same_in_child(const struct plan *plan, bool has_actions)
{
    bool by_descriptor = kw_after(plan->path, "/proc/") || kw_after(plan->path, "/dev/");
    return *plan->path == '/' ? !(has_actions && by_descriptor) : !plan->moves;
}

/*
 * Returns the child's id, an error, or LEFT_TO_LIBC. After a failure, a search goes on to other
 * folders: libc then starts afresh, so this child must leave no trace.
 */
static long spawn(const char *path, bool searched, const posix_spawn_file_actions_t *actions,
                  const posix_spawnattr_t *attributes, char *const *arguments,
                  char *const *environment)
{
    int flags = attributes ? attributes->__flags : 0;
    int count = actions ? actions->__used : 0;
    struct plan plan = {.path = path, .arguments = arguments};
    if (flags & ~SCRIPTED_FLAGS)
        return LEFT_TO_LIBC;
    if (flags & POSIX_SPAWN_SETSID)
        ADD(&plan, setsid, 0);
    if (flags & POSIX_SPAWN_SETPGROUP)
        ADD(&plan, setpgid, 0, attributes->__pgrp);
    for (int i = 0; i < count; i++) {
        if (!add_action(&plan, (const struct action *)actions->__actions + i))
            return LEFT_TO_LIBC;
    }
    struct kw_execution execution = {kw_file_id_at(AT_FDCWD, path, 0), true, run, &plan};
    if (!execution.program.inode || !is_same_in_child(&plan, count) || (searched && plan.opens))
        return LEFT_TO_LIBC;

    uint64_t mask = kw_block_signals();
    plan.mask = mask | (kw_local.segv_blocked ? KW_SIGNAL_BIT(SIGSEGV) : 0);
    if (flags & POSIX_SPAWN_SETSIGMASK)
        plan.mask = attributes->__ss.__val[0];
    plan.script.ignored = ignored_signals();
    if (flags & POSIX_SPAWN_SETSIGDEF)
        plan.script.ignored &= ~attributes->__sd.__val[0];
    long result = kw_exec_protected(&execution, environment);
    kw_restore_signals(mask);
    return searched && kw_failed(result) ? LEFT_TO_LIBC : result;
}

/*
 * The child has only the rights outside, and its calls count as the monitor's. So it would miss a
 * domain's strings, the fence, the program's own filter, and what audit mode and "learn" watch.
 */
static bool may_run_scripts(void)
{
    return !kw_current_domain() && !kw_runtime_mark() && !kw_has_own_filter && !kw_tally &&
           !kw_asked(KW_GRANT_AUDIT);
}

static int answer(long result, pid_t *child)
{
    if (kw_failed(result))
        return (int)-result;
    if (child)
        *child = (pid_t)result;
    return 0;
}

int kw_posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                   const posix_spawnattr_t *attributes, char *const arguments[],
                   char *const environment[])
{
    long result = may_run_scripts()
                      ? spawn(path, false, actions, attributes, arguments, environment)
                      : LEFT_TO_LIBC;
    return result == LEFT_TO_LIBC
               ? kw_libc.posix_spawn(child, path, actions, attributes, arguments, environment)
               : answer(result, child);
}

/* The first file of that name on the PATH. False if there is none, or a folder is relative. */
static bool search(const char *name, char *path, size_t room)
{
    size_t name_size = strlen(name) + 1;
    for (const char *folder = kw_libc.getenv("PATH"); folder && *folder == '/';) {
        size_t length = 0;
        while (folder[length] && folder[length] != ':')
            length++;
        if (length + 1 + name_size > room)
            return false;
        memcpy(path, folder, length);
        path[length] = '/';
        memcpy(path + length + 1, name, name_size);
        struct stat status;
        if (kw_syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) != -ENOENT)
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

int kw_posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                    const posix_spawnattr_t *attributes, char *const arguments[],
                    char *const environment[])
{
    char found[KW_PAGE / 4];
    bool searched = kw_basename(name) == name;
    long result = LEFT_TO_LIBC;
    if (may_run_scripts() && (!searched || (*name && search(name, found, sizeof(found)))))
        result =
            spawn(searched ? found : name, searched, actions, attributes, arguments, environment);
    return result == LEFT_TO_LIBC
               ? kw_libc.posix_spawnp(child, name, actions, attributes, arguments, environment)
               : answer(result, child);
}
