/* SPDX-License-Identifier: Apache-2.0 */
/* posix_spawn, with each of its actions and attributes. The child describes what it has got. */
#include "tests/e2e/subject/scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Without the digits of glibc's own two signals, which only some of its releases leave ignored. */
#define MASKS "s/^\\(Sig[BI].\\{11\\}\\)../\\1/p"
#define DESCRIBE                                                                                   \
    "sed -n '" MASKS "' /proc/self/status; read -r pid _ _ _ group session _ </proc/self/stat; "   \
    "echo leads $((pid == group)) $((pid == session)) in $(pwd -P); "                              \
    "for n in 3 4 5 6 7 8 9; do printf \"$n \"; readlink /proc/$$/fd/$n || echo; done"

static char *shell[] = {"sh", "-c", DESCRIBE, NULL};
static char *masks[] = {"sed", "-n", MASKS, "/proc/self/status", NULL};
static posix_spawn_file_actions_t actions;
static posix_spawnattr_t attributes;

static void afresh(void)
{
    REQUIRE(posix_spawn_file_actions_init(&actions) == 0 && posix_spawnattr_init(&attributes) == 0);
}

static void try(const char *label, __typeof__(posix_spawn) spawn, const char *file, char **command)
{
    pid_t child = 0;
    int status = 0;
    printf("%s:\n", label);
    int error = spawn(&child, file, &actions, &attributes, command, environ);
    REQUIRE(error || waitpid(child, &status, 0) == child);
    printf("%s, status %d\n", error ? strerrorname_np(error) : "started", status);
    REQUIRE(wait(NULL) < 0 && errno == ECHILD);
    afresh();
}

static void handle(int signal)
{
    (void)signal;
}

SCENARIO(spawn_actions)
{
    afresh();
    REQUIRE(chdir("/usr") == 0 && open("/dev/null", O_RDONLY) == 3);
    REQUIRE(open("/dev/zero", O_RDONLY | O_CLOEXEC) == 4 && open("/etc", O_RDONLY) == 5);
    try("none", posix_spawn, "/bin/sh", shell);
    posix_spawn_file_actions_addclose(&actions, 3);
    posix_spawn_file_actions_addclose(&actions, 9);
    posix_spawn_file_actions_adddup2(&actions, 4, 4);
    posix_spawn_file_actions_adddup2(&actions, 5, 8);
    try("close and dup2", posix_spawn, "/bin/sh", shell);
    posix_spawn_file_actions_addchdir_np(&actions, "/dev");
    posix_spawn_file_actions_addopen(&actions, 3, "full", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 9, "zero", O_RDONLY, 0);
    try("chdir and open", posix_spawn, "/bin/sh", shell);
    posix_spawn_file_actions_addfchdir_np(&actions, 5);
    posix_spawn_file_actions_addclosefrom_np(&actions, 4);
    try("fchdir and closefrom", posix_spawnp, "sh", shell);
    posix_spawn_file_actions_addchdir_np(&actions, "/");
    try("a path from the new folder", posix_spawn, "bin/sh", shell);
    for (int i = 0; i < 100; i++)
        posix_spawn_file_actions_adddup2(&actions, 3 + i % 3, 6 + i % 4);
    try("many", posix_spawn, "/bin/sh", shell);
    posix_spawn_file_actions_addopen(&actions, 3, "/missing", O_RDONLY, 0);
    try("a bad open", posix_spawn, "/bin/sh", shell);
    posix_spawn_file_actions_adddup2(&actions, 9, 9);
    try("a bad dup2", posix_spawn, "/bin/sh", shell);
    posix_spawn_file_actions_addtcsetpgrp_np(&actions, 3);
    try("no terminal", posix_spawn, "/bin/sh", shell);
}

SCENARIO(spawn_attributes)
{
    sigset_t set;
    afresh();
    REQUIRE(chdir("/") == 0);
    REQUIRE(signal(SIGUSR1, SIG_IGN) != SIG_ERR && signal(SIGHUP, SIG_IGN) != SIG_ERR);
    REQUIRE(signal(SIGUSR2, handle) != SIG_ERR && signal(SIGRTMAX, SIG_IGN) != SIG_ERR);
    REQUIRE(sigemptyset(&set) == 0 && sigaddset(&set, SIGHUP) == 0);
    REQUIRE(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0 && sigaddset(&set, SIGTERM) == 0);
    try("none", posix_spawnp, "sed", masks);
    posix_spawnattr_setsigdefault(&attributes, &set);
    posix_spawnattr_setsigmask(&attributes, &set);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    try("signals", posix_spawnp, "sed", masks);
    static const short flags[] = {POSIX_SPAWN_SETPGROUP, POSIX_SPAWN_SETSID, POSIX_SPAWN_RESETIDS,
                                  POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSID};
    for (size_t i = 0; i < sizeof(flags) / sizeof(*flags); i++) {
        posix_spawnattr_setflags(&attributes, flags[i]);
        try("a flag", posix_spawn, "/bin/sh", shell);
    }
}

static void put(const char *path, const char *text, mode_t mode)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
    REQUIRE(write(file, text, strlen(text)) > 0 && close(file) == 0);
}

SCENARIO(spawn_search)
{
    char folder[] = "/tmp/spawn-XXXXXX";
    char *path;
    afresh();
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0);
    REQUIRE(asprintf(&path, "/missing:%s:/usr/bin", folder) > 0 && setenv("PATH", path, 1) == 0);
    put("true", "not to be executed", 0600);
    put("false", "#!/missing", 0700);
    put("text", "echo a shell has read it", 0700);
    static const char *const names[] = {"true", "false", "text", "./text", "absent", "", "/usr"};
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
        try(names[i], posix_spawnp, names[i], (char *[]){"name", NULL});
    REQUIRE(unlink("true") == 0 && unlink("false") == 0 && unlink("text") == 0);
    REQUIRE(rmdir(folder) == 0);
}

/* After a fork, the first write to each page faults. */
SCENARIO(spawn_leaves_memory_alone)
{
    enum { PAGES = 1000, PAGE = 4096 };
    char *pages = mmap(NULL, (size_t)PAGES * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct rusage before, after;
    REQUIRE(pages != MAP_FAILED && madvise(pages, (size_t)PAGES * PAGE, MADV_NOHUGEPAGE) == 0);
    memset(pages, 1, (size_t)PAGES * PAGE);
    afresh();
    if (*argument && fork() == 0)
        _exit(0);
    wait(NULL);
    try("true", posix_spawnp, "true", (char *[]){"true", NULL});
    getrusage(RUSAGE_SELF, &before);
    for (size_t page = 0; page < PAGES; page++)
        ((volatile char *)pages)[page * PAGE] = 2;
    getrusage(RUSAGE_SELF, &after);
    puts(after.ru_minflt - before.ru_minflt < PAGES / 2 ? "not copied" : "copied");
}
