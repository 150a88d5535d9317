/* SPDX-License-Identifier: Apache-2.0 */
/* What the parts under test need from the rest of the monitor, and how a check fails. */
#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/report/report.h"
#include "tests/fuzz/monitor/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CRASHED_AS_EXPECTED 42

struct kw_fixed kw_fixed;
static const char *expected_crash;

/* The monitor has nothing to leak, and the leak checker needs ptrace. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0:quarantine_size_mb=8:malloc_context_size=0";
}

bool kw_is_file(struct kw_file_id id, const char *path)
{
    return id.inode == strlen(path);
}

void kw_crash(const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    if (expected_crash && strstr(message, expected_crash))
        _exit(CRASHED_AS_EXPECTED);
    check_failed(__FILE__, __LINE__, message);
}

void check_failed(const char *file, int line, const char *condition)
{
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

bool crashes(void (*action)(void *), void *argument, const char *text)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        expected_crash = text;
        action(argument);
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) && WEXITSTATUS(status) == CRASHED_AS_EXPECTED;
}
