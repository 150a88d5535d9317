/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_MONITOR_ENTRY_RESTART_H
#define KEYWALL_MONITOR_ENTRY_RESTART_H

/*
 * Executes the program again, before any of its code has run. "setting" is NAME=value, and replaces
 * the variable that "prefix", NAME=, starts. Returns only an error.
 */
long kw_start_again(const char *prefix, const char *setting);

#endif
