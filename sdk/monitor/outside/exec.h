/* SPDX-License-Identifier: Apache-2.0 */
/* Protection follows the program across exec, even when it scrubs its environment. */
#ifndef KEYWALL_MONITOR_OUTSIDE_EXEC_H
#define KEYWALL_MONITOR_OUTSIDE_EXEC_H

#include "sdk/monitor/base/environment.h"

struct kw_execution {
    struct kw_file_id program;
    bool in_child;
    long (*run)(const void *data, const void *environment);
    const void *data;
};

/* Keeps copies of the variables that brought the monitor here. */
void kw_exec_start_up(void);

/* Runs it with the environment, and with those variables too if the program stays protected. */
long kw_exec_protected(const struct kw_execution *execution, char *const *environment);

/* Stands in for execve and execveat. */
long kw_exec(long number, const long arguments[6]);

/* As LD_AUDIT named it. */
const char *kw_monitor_path(void);

#endif
