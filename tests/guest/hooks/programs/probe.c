// SPDX-License-Identifier: Apache-2.0
/*
 * Runs the actions that its arguments name, and prints "WORD RESULT" for each. After "fork",
 * "thread" and "exec=PATH", the remaining actions run there.
 */
#include "tests/guest/hooks/programs/probe.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int witness_key = -1;

long must(long result, const char *what)
{
    if (result == -1) {
        perror(what);
        _exit(2);
    }
    return result;
}

static void say(const char *word, int error)
{
    dprintf(STDOUT_FILENO, "%s %s\n", word, error ? strerrorname_np(error) : "ok");
}

static int act(const char *word)
{
    const struct action *tables[] = {call_actions, code_actions, route_actions};
    const size_t length = strcspn(word, "=");

    for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++) {
        for (const struct action *action = tables[i]; action->name; action++) {
            if (strlen(action->name) == length && strncmp(action->name, word, length) == 0)
                return action->run(word[length] ? word + length + 1 : "");
        }
    }
    return ENOSYS;
}

static void *run(void *rest)
{
    for (char **word = rest; *word; word++) {
        if (strcmp(*word, "fork") == 0) {
            if (must(fork(), "fork") == 0)
                continue;
            must(wait(NULL), "wait");
            break;
        }
        if (strcmp(*word, "thread") == 0) {
            pthread_t thread;

            if (pthread_create(&thread, NULL, run, word + 1) || pthread_join(thread, NULL))
                _exit(2);
            break;
        }
        if (strncmp(*word, "exec=", 5) == 0) {
            say(*word, error_of(execv(*word + 5, word)));
        } else if (strcmp(*word, "grant") == 0) {
            dprintf(STDOUT_FILENO, "grant %llu\n", grant_id());
        } else if (strcmp(*word, "wait") == 0) {
            char byte;

            dprintf(STDOUT_FILENO, "wait %d\n", getpid());
            must(read(STDIN_FILENO, &byte, 1), "read");
        } else if (strcmp(*word, "enter") == 0 || strcmp(*word, "leave") == 0) {
            pkey_set(witness_key, **word == 'e' ? 0 : PKEY_DISABLE_ACCESS);
        } else {
            say(*word, act(*word));
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    unsigned char resident;

    (void)argc;
    if (mincore((void *)WITNESS, PAGE, &resident) == 0) {
        witness_key = (int)must(pkey_alloc(0, PKEY_DISABLE_ACCESS), "pkey_alloc");
        must(pkey_mprotect((void *)WITNESS, PAGE, PROT_READ, witness_key), "pkey_mprotect");
    }
    run(argv + 1);
    return 0;
}
