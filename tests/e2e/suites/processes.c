/* SPDX-License-Identifier: Apache-2.0 */
/* Unusual ways to start and set up a process. */
#include "tests/e2e/subject/scenario.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

SCENARIO(count_variables)
{
    size_t count = 0;
    for (char **variable = environ; *variable; variable++)
        count += strncmp(*variable, "NUMBER_", strlen("NUMBER_")) == 0;
    printf("%zu variables\n", count);
}

SCENARIO(spawn_with_variables)
{
    static char *variables[50000];
    size_t count = strtoul(argument, NULL, 10);
    REQUIRE(count < sizeof(variables) / sizeof(*variables));
    for (size_t i = 0; i < count; i++)
        REQUIRE(asprintf(&variables[i], "NUMBER_%zu=", i) > 0);
    char *command[] = {"child", "count_variables", NULL};
    pid_t child;
    int status;
    REQUIRE(posix_spawn(&child, "/proc/self/exe", NULL, NULL, command, variables) == 0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(read_ldt)
{
    char table[64];
    puts(syscall(SYS_modify_ldt, 0, table, sizeof(table)) < 0 ? strerrorname_np(errno) : "read");
}

static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

static void dispatched(int signal)
{
    (void)signal;
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
}

SCENARIO(user_dispatch)
{
    REQUIRE(signal(SIGSYS, dispatched) != SIG_ERR);
    if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0L, 0L, &selector)) {
        puts(strerrorname_np(errno));
        return;
    }
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    getppid();
    puts("dispatched");
}
