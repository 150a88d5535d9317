/* SPDX-License-Identifier: Apache-2.0 */
/* Protection follows the program across exec, even when it scrubs its environment. */
#ifndef KEYWALL_MONITOR_OUTSIDE_EXEC_H
#define KEYWALL_MONITOR_OUTSIDE_EXEC_H

/* Keeps copies of the variables that brought the monitor here. */
void kw_exec_start_up(void);

/* Stands in for execve and execveat. */
long kw_exec(long number, const long arguments[6]);

/* As LD_AUDIT named it. */
const char *kw_monitor_path(void);

#endif
