/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_HOOKS_PROBE_H
#define KEYWALL_TESTS_HOOKS_PROBE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#include "tests/guest/hooks/programs/stand_in.h"

/* "argument" is what follows "=" in the action's word. Returns an errno, or 0. */
struct action {
    const char *name;
    int (*run)(const char *argument);
};

/* Each ends with an empty entry. */
extern const struct action call_actions[];
extern const struct action code_actions[];
extern const struct action route_actions[];

static inline int error_of(long result)
{
    return result == -1 ? errno : 0;
}

/* A step that isn't under test: ends the probe if it fails. */
long must(long result, const char *what);

#endif
