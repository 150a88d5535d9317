/* SPDX-License-Identifier: Apache-2.0 */
/* subject-user SCENARIO [ARGUMENT] prints what it saw. The tests compare runs. */
#ifndef KEYWALL_TESTS_SCENARIO_H
#define KEYWALL_TESTS_SCENARIO_H

#include <stdio.h>
#include <stdlib.h>

struct scenario {
    const char *name;
    void (*run)(const char *argument);
};

#define SCENARIO(name)                                                                             \
    static void scenario_##name(const char *argument);                                             \
    static const struct scenario entry_##name                                                      \
        __attribute__((used, section("scenarios"))) = {#name, scenario_##name};                    \
    static void scenario_##name(__attribute__((unused)) const char *argument)

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#endif
