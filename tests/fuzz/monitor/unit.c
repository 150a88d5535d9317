/* SPDX-License-Identifier: Apache-2.0 */
/* monitor_test [TEXT] runs the tests whose names have the text. */
#include "tests/fuzz/monitor/check.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern const struct unit_test __start_unit_tests[], __stop_unit_tests[];

static bool passes(const struct unit_test *test)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        test->run();
        _exit(0);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}

int main(int count, char **arguments)
{
    int passed = 0;
    int failed = 0;
    CHECK(setvbuf(stdout, NULL, _IOLBF, 0) == 0);
    for (const struct unit_test *test = __start_unit_tests; test < __stop_unit_tests; test++) {
        if (count > 1 && !strstr(test->name, arguments[1]))
            continue;
        bool good = passes(test);
        printf("%s %s\n", good ? "passed" : "FAILED", test->name);
        ++*(good ? &passed : &failed);
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
