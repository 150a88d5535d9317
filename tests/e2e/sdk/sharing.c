/* SPDX-License-Identifier: Apache-2.0 */
/* Scenarios for memory that processes share. */
#include "tests/e2e/sdk/keep.h"
#include "tests/e2e/subject/scenario.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

SCENARIO(transfer)
{
    HOLD("a");
    for (long left = strtol(argument, NULL, 10); left; left--)
        REQUIRE(ENTRY(keep_transfer)(NULL) == 0);
    printf("%ld\n", ENTRY(keep_transfers)());
}

SCENARIO(read_shared)
{
    HOLD("a");
    printf("%ld\n", *(long *)ENTRY(keep_shared)());
}

/* A child is killed half way through a transaction: "before" the next begins, or while it waits. */
SCENARIO(kill_inside)
{
    volatile int *stuck =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int status;
    HOLD("a");
    REQUIRE(ENTRY(keep_transfer)(NULL) == 0);
    pid_t victim = fork();
    if (victim == 0)
        ENTRY(keep_transfer)(stuck);
    while (!*stuck)
        usleep(1000);
    if (fork() == 0) {
        usleep(strcmp(argument, "before") == 0 ? 0 : 500000);
        _exit(kill(victim, SIGKILL));
    }
    if (strcmp(argument, "before") == 0)
        REQUIRE(waitpid(victim, &status, 0) == victim);
    REQUIRE(ENTRY(keep_transfer)(NULL) == 0);
    printf("%ld\n", ENTRY(keep_transfers)());
}
